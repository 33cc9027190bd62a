"""Every reason that the bot gives for posting, holding or keeping silent. The keys are stored, and label metrics."""

from knowledge.diagnosis.objections import OBJECTIONS
from knowledge.diagnosis.proof import PROOFS as DIAGNOSED

# The kinds of reply that `auto` posts.
PROOFS = {
    **{str(kind): sentence for kind, sentence in DIAGNOSED.items()},
    "repeat": "An earlier thread has the same distinctive error.",
    "requirement": "A package in the crash is outside what this release of the project requires.",
    "missing-name": "The reporter's release of a package lacks the name that failed.",
    "release": "A later release of the project fixes this error.",
    "docs": "The project's docs hold this error.",
    "form": "The report lacks something that the project's issue form asks for.",
    "model": "A language model is confident of its answer, and every check of its words passed.",
}
POSTS = PROOFS | {
    "asked": "Someone asked for a diagnosis.",
    "confident": "The cause is as sure as the repository's `min_confidence` demands.",
    "retraction": "The bot's comment no longer holds.",
}
HOLDS = {
    "review": "The repository reviews every reply.",
    "unproved": "The reply is a judgement, and nothing proves it.",
    **{str(kind): sentence for kind, sentence in OBJECTIONS.items()},
    "low-confidence": "The reply is less sure than the policy demands.",
    "disabled-cause": "The reply names one of the repository's `disabled_causes`.",
    "held-kind": "Replies of this kind are among the repository's `held_kinds`.",
    "failed-check": "Something that the language model wrote failed a check.",
    "after-rejection": "A maintainer has rejected a draft in this thread, and this reply may say the same.",
    "post-refused": "The reply was approved, but GitHub refused it.",
}
SILENCES = {
    # From the report.
    "request": "The thread asks for a feature or for documentation, and reports no failure.",
    "no-gpu-failure": "The report shows no current GPU failure, and no earlier thread has its error.",
    "other-platform": "The failure is on a platform that no known fix covers.",
    "nothing-to-add": "No cause is firm enough to name, and no step or question would help.",
    "model-declined": "The language model found nothing worth telling the reporter.",
    "too-large": "The report and its logs are more than the bot reads.",
    # From the settings.
    "invalid-settings": "The repository's settings have a mistake.",
    "on-command": "The repository is set to reply only when asked.",
    "backlog": "The thread was opened before automatic replies were switched on.",
    "old": "The thread, or the bot's comment in it, is older than `max_age_days`.",
    "skipped-label": "The thread has one of the repository's `skip_labels`.",
    "hourly-cap": "The repository has had its automatic replies for this hour.",
    # From the thread.
    "locked": "The thread is locked.",
    "closed": "The thread is closed.",
    "answer-accepted": "The Discussion has an accepted answer.",
    "bot": "Another bot opened the thread.",
    "maintainers-own": "A maintainer opened the thread.",
    "maintainer-answered": "A maintainer has answered already.",
    "reporter-solved": "The reporter's last comment says that it is fixed.",
    "muted": "A maintainer muted the bot in this thread.",
    "withdrawn": "A maintainer marked the diagnosis as wrong.",
    "rejected": "A maintainer rejected this diagnosis in this thread.",
    "awaiting-review": "A draft was waiting for a maintainer.",
    "comment-deleted": "Someone deleted the bot's comment.",
    "comment-corrected": "The bot's comment is in a maintainer's words, and those stand.",
    "unchanged": "The bot's comment already says what it would say.",
    "log-unread": "A log that the bot's comment may rest on can no longer be read.",
    "no-better-answer": "A language model wrote the bot's comment, and has given no new answer.",
    "diagnosis-requested": "A command asked for the diagnosis, and was answered instead.",
    # From a command, or from GitHub.
    "not-a-maintainer": "The command came from someone without write access.",
    "edited-command": "The command's comment was edited.",
    "old-command": "The command is older than `max_age_days`.",
    "label-refused": "GitHub refused a label from `cause_labels`.",
    "owner-not-served": "This server does not serve the repository's owner.",
    "no-access": "The bot has no access to the repository.",
    "archived": "The repository is archived.",
    "pull-request": "The thread is a pull request.",
    "deleted": "The thread was deleted.",
    "transferred": "The thread was moved to another repository.",
}
REASONS = POSTS | HOLDS | SILENCES
