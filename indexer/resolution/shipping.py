"""Where a comment says that the fix is: in which release, pull request or commit."""

import re

from indexer.resolution.cues import Cue, read_cues

_RELEASE = re.compile(
    r"\b(?:fix(?:ed)?|resolved|solved|released|shipped|landed|included)\b[^.\n]{0,40}?\b(?:in|since|as of)\s+"
    r"(?:the |latest |release |version )*(?:([a-z][\w-]*?)[ -]?)??v?(\d+\.\d+(?:\.\d+)?)(?!\d)",
    re.I,
)
_NICKNAMES = {"tf": "tensorflow", "torch": "pytorch", "pl": "lightning"}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
_THREAD_PATH = re.compile(r"/(?:issues|discussions)/\d+$")


def fixing_release(prose: str, repository: str) -> str | None:
    """The release in "fixed in 2.4", unless it is another product's, as in "fixed in CUDA 12.4"."""
    for name, version in _RELEASE.findall(prose):
        if _NICKNAMES.get(name.lower(), name.lower()) in repository.lower() or name.lower() == "v":
            return str(version)
    return None


def fixing_change(prose: str, thread_url: str) -> str | None:
    """The address in "fixed by #830", where it is the thread's own repository's. The number may prove an issue's."""
    for sentence in _SENTENCE_END.split(prose):
        if (found := named_change(sentence, thread_url)) and Cue.SHIPPED in read_cues(sentence):
            return found
    return None


def named_change(prose: str, thread_url: str) -> str | None:
    home = _THREAD_PATH.sub("", thread_url)
    change = rf"(?<![\w/])#(\d{{1,9}})\b|{re.escape(home)}/(pull/\d{{1,9}}|commit/[\da-f]{{7,40}})\b"
    found = re.search(change, prose) if home != thread_url else None
    return f"{home}/{found[2] or f'pull/{found[1]}'}" if found else None
