"""Which replies wait for a maintainer, and what becomes of them."""

from collections.abc import Iterator

from bot.conversation import wording
from bot.conversation.assessment import Opinion
from bot.conversation.effects import Discard, Effect, Keep, React
from bot.conversation.publish import publish, recorded
from bot.conversation.situation import Situation
from bot.state.drafts import Draft
from bot.state.marker import Marker, digest


def why_hold(situation: Situation, opinion: Opinion) -> str | None:
    """Why this is not to be written unasked."""
    file, mode, draft = situation.config.file, situation.config.mode, situation.open_draft
    # A thread that is under review stays so, whatever the mode becomes.
    if mode == "review" or (
        draft and (draft.reason == "review" or mode != "auto" or situation.is_old(situation.thread))
    ):
        return "review"
    if opinion.text == wording.WITHDRAWN:
        return None
    if any(name in file.disabled_causes for cause in opinion.causes for name in (cause.id, cause.fix)):
        return "disabled-cause"
    return None if _is_confident(opinion, file.min_confidence) else "low-confidence"


def _is_confident(opinion: Opinion, least: str | float) -> bool:
    first = opinion.causes[0] if opinion.causes else None
    if isinstance(least, str):
        return least == "possible" or (first is not None and first.confidence == "likely")
    return (first.probability if first else 0) >= least


def was_rejected(situation: Situation, opinion: Opinion) -> bool:
    """A maintainer is not asked twice about one known fix in one thread."""
    draft, fix = situation.draft, opinion.causes[0].fix if opinion.causes else None
    return draft is not None and draft.state == "rejected" and draft.marker.fix == fix


def hold(situation: Situation, opinion: Opinion, reason: str) -> Iterator[Effect]:
    marker, draft = opinion.marker(situation), situation.draft
    if draft is None or draft.text != opinion.text:
        yield recorded(situation, "drafted", opinion.text, marker, reason=reason)
    about = {"reason": reason, "basis": situation.basis, "text": opinion.text, "cites": opinion.cites}
    updates = situation.talk.diagnosis is not None
    yield Keep(Draft.model_validate({**situation.about, **about, "marker": marker, "updates": updates}))


def release(situation: Situation, text: str, marker: Marker, approval: str) -> Iterator[Effect]:
    """Writes what was approved. `approval`, a command's key or a draft's version, shows a later pass that it was."""
    now = {"read": situation.talk.read, "verdicts": situation.verdicts_digest, "approved": approval}
    asks = marker.asks and digest(text) == marker.text  # A maintainer's wording is never updated, nor its label.
    first = situation.talk.diagnosis is None
    yield from publish(situation, text, marker.model_copy(update={**now, "asks": asks}))
    yield recorded(situation, "posted" if first else "edited", text, marker, automatic=False, reason="approved")
    if situation.draft:
        yield Discard()
    if first:
        yield React(None)
