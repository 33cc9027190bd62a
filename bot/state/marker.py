"""The hidden first line of each of our comments, which is all that the bot must remember of a thread."""

import hashlib
import json
from typing import Literal

from pydantic import ValidationError

from indexer.threads import MARKER_OPENING, Comment
from knowledge.base import Frozen

_CLOSING = "-->"


class Provenance(Frozen):
    """Where a reply came from, which is what feedback is counted by."""

    written_by: Literal["rules", "model"] = "rules"
    proof: str | None = None  # a key of `bot.triage.reasons.PROOFS`
    confidence: Literal["high", "medium", "low"] | None = None

    @property
    def provenance(self) -> dict[str, object]:
        return self.model_dump(include=set(Provenance.model_fields))


class Marker(Provenance):
    """Comments outlive releases, so a field may be added, and never given another meaning."""

    kind: Literal["diagnosis", "follow-up", "other"] = "other"
    command: str | None = None  # the key of the command that it answers
    draft: str | None = None  # the version of the draft that it asks a maintainer to read
    # The rest describes a diagnosis.
    read: str = ""  # digest of the reporter's words
    verdicts: str = ""  # digest of the probes' verdicts
    text: str = ""  # digest of our own words, which shows when a maintainer has corrected them
    likely: str | None = None  # the cause that it calls likely
    cause: str | None = None  # the first that it names
    fix: str | None = None  # the known fix that gave that
    asks: bool = False
    followed_up: bool = False
    logs: tuple[str, ...] = ()  # a digest of each attached log's address, if it was read
    approved: str | None = None  # the key of the command that approved it, or the version of the draft
    withdrawn: bool = False  # a maintainer called it wrong

    @property
    def is_unasked(self) -> bool:
        return self.kind != "other" and not (self.command or self.approved)


def stamp(text: str, marker: Marker) -> str:
    fields = json.dumps({"v": 1, **marker.model_dump(exclude_defaults=True)}, separators=(",", ":"))
    return MARKER_OPENING + " " + fields.replace(">", "\\u003e") + f" {_CLOSING}\n{text}"


def unstamp(body: str) -> str:
    return body.partition(_CLOSING)[2].strip()


def read_marker(comment: Comment, login: str) -> Marker | None:
    """None unless the comment is ours.

    Anyone can type a marker, so the author must be us. With a personal token a person writes under our login too,
    and may quote us, so the marker must open the comment.
    """
    if not (comment.body.startswith(MARKER_OPENING) and same_login(comment.author, login)):
        return None
    try:
        return Marker.model_validate_json(comment.body.removeprefix(MARKER_OPENING).partition(_CLOSING)[0])
    except ValidationError:
        return Marker()


def same_login(one: str | None, other: str | None) -> bool:
    """Every deleted account is shown as `ghost`, so that login is nobody's."""
    return one is not None and other is not None and one.lower() == other.lower() != "ghost"


def digest(*texts: str) -> str:
    """Ignores white space, which GitHub trims and its editor rewrites."""
    if not texts:
        return ""
    return hashlib.sha256(json.dumps([text.split() for text in texts]).encode()).hexdigest()[:12]
