"""Plans keeping a reply for a maintainer, and writing it once they approve."""

from collections.abc import Iterable, Iterator

from bot.conversation.effects import Correct, Discard, Effect, Keep, React
from bot.conversation.publish import marker_for, publish, recorded
from bot.conversation.situation import Situation
from bot.state.drafts import Draft, Workings
from bot.state.feedback import Feedback
from bot.state.marker import Marker, digest
from bot.triage.answer import Consultation
from bot.triage.pipeline import Triage
from bot.triage.reasons import REASONS
from indexer.cases import Case
from knowledge.redaction import redact

_REPORT_CHARS = 100_000  # kept for the reviewer; GitHub's limit on a body, and some


def hold(situation: Situation, result: Triage, reason: str) -> Iterator[Effect]:
    text, draft, answer = result.reply or "", situation.draft, result.answer
    marker, consultation = marker_for(situation, result, text), result.consultation or Consultation()
    if draft is None or draft.text != text:
        yield recorded(situation, "drafted", text, marker, reason=reason, note=consultation.fault)
    report = "\n\n".join([situation.thread.body, *result.dossier.follow_ups])
    cases = answer.quoted
    workings = Workings(
        report=redact(report[: 2 * _REPORT_CHARS])[:_REPORT_CHARS].replace("\0", ""),
        evidence=answer.evidence,
        why=" ".join(filter(None, [REASONS[reason], consultation.fault])),
        failures=consultation.failures,
        look_ups=consultation.look_ups,
        tokens=consultation.tokens,
        quoted=quoted_digest(cases),
    )
    about = {"reason": reason, "basis": situation.basis, "text": text, "marker": marker, "workings": workings}
    cites, updates = tuple(case.id for case in cases), situation.talk.diagnosis is not None
    yield Keep(Draft.model_validate({**situation.about, **about, "cites": cites, "updates": updates}))


def quoted_digest(cases: Iterable[Case]) -> str:
    """Changes when other people's words that a reply repeats do."""
    return digest(*sorted(f"{case.title} {case.resolution and case.resolution.excerpt}" for case in cases))


def release(situation: Situation, text: str, marker: Marker, approval: str) -> Iterator[Effect]:
    """Writes what was approved. `approval`, a command's key or a draft's version, shows a later pass that it was."""
    now = {"read": situation.talk.read, "verdicts": situation.verdicts_digest, "approved": approval}
    edited = text != draft.text if (draft := situation.draft) and draft.edited else False
    asks = marker.asks and not edited  # A maintainer's wording is never updated, nor its label.
    first = situation.talk.diagnosis is None
    yield from publish(situation, text, marker.model_copy(update={**now, "asks": asks}))
    yield recorded(situation, "posted" if first else "edited", text, marker, automatic=False, reason="approved")
    decided = {"fix": marker.fix or "", "approved": True, "edited": edited}
    yield Correct(Feedback.model_validate(situation.about | marker.provenance | decided))
    if situation.draft:
        yield Discard()
    if first:
        yield React(None)
