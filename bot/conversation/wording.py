"""What the bot says besides a diagnosis."""

from collections.abc import Sequence

from bot.triage.reply.safety import code, link, plain
from indexer.threads import Comment
from knowledge.text import MAX_REPORT_CHARS

HELP = """\
| Command | What it does |
|---|---|
| `/diagnose` | Diagnoses the whole thread afresh. |
| `/diagnose approve [version]` | Posts the reply that is waiting for review. |
| `/diagnose wrong [cause]` | Withdraws the diagnosis, and records the right cause. |
| `/diagnose similar` | Lists the closest earlier threads. |
| `/diagnose solved [comment link]` | Records that comment as the fix. |
| `/diagnose forget` | Keeps this thread out of the index. |
| `/diagnose mute` | Stops automatic comments and edits here. |
| `/diagnose probe [name]` | Tests the diagnosis on a GPU runner. |
| `/diagnose help` | Shows this table. |

Commands need write access, and start a line of a new comment."""

CALLED_WRONG = "A maintainer has marked this diagnosis as wrong, so I have withdrawn it."
NO_DRAFT = "No reply is waiting for approval here. `/diagnose` gives a fresh diagnosis."
OVERTAKEN = "The draft may have changed since you read it, so I have posted nothing. Read it now, and approve again."
NOTHING_SIMILAR = "I found no solved or open thread that is close to this one."
NO_PROBES = "Probes are not set up here, so I cannot run one."
TOO_LARGE = f"The report and its logs come to more than {MAX_REPORT_CHARS:,} characters, which is more than I read."
WHICH_COMMENT = (
    "I could not tell which comment holds the fix. Give a link to a person's comment in this thread, "
    "from **Copy link** in its menu: `/diagnose solved LINK`."
)


def typo(meant: str | None) -> str:
    return "I do not know that command." + (f" Did you mean `{meant}`?" if meant else "") + f"\n\n{HELP}"


def unknown_cause(name: str, meant: str | None) -> str:
    hint = f"Did you mean `/diagnose wrong {meant}`?" if meant else "Give the name of a known fix, or `none`."
    return f"I know no cause {code(name[:80])}, so I have recorded only that the diagnosis was wrong. {hint}"


def recorded(fix: Comment) -> str:
    return (
        f"I have recorded {link('this comment', fix.html_url or '')} as the fix. "
        "To choose another, give its link: `/diagnose solved LINK`."
    )


def follow_up(headline: str, diagnosis: Comment) -> str:
    return (
        f"**{headline}** That follows from your answer. "
        f"What to try is now in {link('my earlier comment', diagnosis.html_url or '')}."
    )


def with_problems(text: str, problems: Sequence[str]) -> str:
    """Puts mistakes in the repository's settings where a maintainer who gave a command will see them."""
    if not problems:
        return text
    listed = "\n".join(f"- {plain(problem[:1000])}" for problem in problems)
    return f"**Automatic replies are off until this is mended:**\n\n{listed}\n\n{text}"
