"""Reads whether prose offers a fix, confirms one or refutes one."""

import re
from enum import Flag, auto
from functools import lru_cache

from indexer.resolution import phrases


class Cue(Flag):
    NONE = 0
    SOLVED_BY = auto()  # "I fixed it by ...", "downgrading solved it"
    SHIPPED = auto()  # "fixed in 2.4", "the fix is merged"
    SETTLED = auto()  # "this is resolved", which does not say how
    WORKAROUND = auto()
    ADVICE = auto()  # "you need to set ..."
    RETEST = auto()  # "please try the latest release"
    EXPLAINS = auto()  # "this happens because ..."
    FOUND = auto()  # "it turned out that ...", "my mistake"
    CHANGED = auto()  # "after upgrading", "I removed ..."
    GONE = auto()  # "it no longer happens"
    WORKED = auto()  # "that worked"
    THANKS = auto()
    REFUTES = auto()  # "still fails"
    SAME_HERE = auto()
    ASKS = auto()
    TRIAGE = auto()  # "I could reproduce it", "I could not"
    PROMISE = auto()  # "will be fixed"
    UNSUPPORTED = auto()  # "we do not support this card"
    HOUSEKEEPING = auto()  # stale notices, surveys and redirections
    HEDGED = auto()  # a success that is only supposed, promised, asked about or denied; it has no phrases of its own


CLAIMS = Cue.SOLVED_BY | Cue.SHIPPED | Cue.WORKAROUND
FIXES = CLAIMS | Cue.ADVICE
_SUCCESS = Cue.SOLVED_BY | Cue.SHIPPED | Cue.SETTLED | Cue.WORKED | Cue.GONE

_PATTERNS = {cue: re.compile(getattr(phrases, str(cue.name))) for cue in ~Cue.HEDGED}
_PAPERWORK = re.compile(phrases.PAPERWORK)
_SUPPOSING = re.compile(phrases.SUPPOSING)
_SUPPOSED_FIXED = re.compile(phrases.SUPPOSED_FIXED)
_COMPARING = re.compile(phrases.COMPARING)
_RELAPSE = re.compile(phrases.RELAPSE)
_NEWER = re.compile(phrases.NEWER)
_ADDRESS = re.compile(r"https?://[^\s)]*[^\s).,?!]")
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n| - (?=is|can|do|why|how)")
_LONGEST_SENTENCE = 400
# Something a reader can act on: a command, a setting, a version or a change.
_CONCRETE = re.compile(
    r"`|\b\d+\.\d+|#\d+|https?://|[A-Za-z]_[A-Za-z]|\b(?:sudo|pip3?|apt|conda|export|nightly|master|latest)\b|\w[(=]"
    r"|^ {4}",
    re.M,
)
_ACTION = re.compile(phrases.ACTION)
# Room for a cause, in prose that names no command, version or change. "I fixed it, thanks" has none.
_TELLS_A_CAUSE = 80


@lru_cache(maxsize=4096)  # a thread is read again with each new comment
def read_cues(prose: str) -> Cue:
    found = Cue.NONE
    for sentence in _SENTENCE_END.split(_ADDRESS.sub("http", prose.lower())):
        found |= _sentence_cues(sentence[:_LONGEST_SENTENCE])
    return found


def is_concrete(markdown: str) -> bool:
    return bool(_CONCRETE.search(markdown))


def names_action(prose: str) -> bool:
    """The project's own paperwork, such as "pushed another change", is nothing that a reader can do."""
    return bool(_ACTION.search(_PATTERNS[Cue.SHIPPED].sub("", prose.lower())))


def has_substance(markdown: str, cues: Cue) -> bool:
    """Whether it tells what to do, where the fix is, or why it failed, and not merely that something helped."""
    if is_concrete(markdown) or names_action(markdown):
        return True
    return len(markdown) > _TELLS_A_CAUSE and bool(cues & (FIXES | Cue.FOUND | Cue.EXPLAINS))


def _sentence_cues(sentence: str) -> Cue:
    found = Cue.NONE
    for cue, pattern in _PATTERNS.items():
        if pattern.search(sentence):
            found |= cue
    asserted = _combined(_asserted(found, sentence), sentence) if found else found
    return asserted | Cue.HEDGED if found & _SUCCESS and not asserted & _SUCCESS else asserted


def _asserted(found: Cue, sentence: str) -> Cue:
    """Without the cues that the sentence only supposes, asks about or denies."""
    if _PAPERWORK.search(sentence):
        found &= Cue.HOUSEKEEPING | Cue.THANKS | Cue.SHIPPED | Cue.REFUTES
    if _SUPPOSING.search(sentence):  # "let us know if it works, or if it still fails" reports neither
        found &= ~(Cue.WORKED | Cue.REFUTES | Cue.GONE)
        if _SUPPOSED_FIXED.search(sentence):
            found &= ~_SUCCESS
    if sentence.rstrip().endswith("?"):
        found &= ~(_SUCCESS | Cue.EXPLAINS | Cue.REFUTES)
        found = found if Cue.ADVICE in found else found & ~Cue.WORKAROUND | Cue.ASKS
    if _COMPARING.search(sentence):  # "it works on one GPU" describes the problem
        found &= ~(Cue.WORKED | Cue.GONE)
    undone = found & (Cue.REFUTES | Cue.PROMISE) or _RELAPSE.search(sentence)
    return found & ~_SUCCESS if undone else found


def _combined(found: Cue, sentence: str) -> Cue:
    """A success is a fix of its own when the sentence also names the change or the release."""
    if found & (Cue.WORKED | Cue.GONE) and Cue.CHANGED in found:
        found |= Cue.SOLVED_BY
    elif found & (Cue.GONE | Cue.SETTLED) and _NEWER.search(sentence):
        found |= Cue.SHIPPED
    return found & ~(Cue.WORKED | Cue.SETTLED) if Cue.SHIPPED in found else found
