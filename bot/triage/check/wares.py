"""Packages that a plain sentence tells the reader to get."""

import re
from collections.abc import Iterator

from bot.triage.check import installs
from bot.triage.check.grounds import Grounds
from bot.triage.check.tables import UNSPACED, pattern, words

_ACQUIRE = re.compile(r"(?<!://)\b(?:(?:re-?)?install(?:ing)?|download|grab)\b(?!\.\w):?", re.I)
_AS_A_NOUN = re.compile(r"\b(?:the|an?|your|this|that|clean|fresh|broken|\w+ed|source|editable|pip|\w+'s)`? $", re.I)
# In other languages only code spans, and Latin words amid another script, can be told from ordinary words.
_ACQUIRE_ABROAD = re.compile(
    r"安[装裝]|インストール|설치|установ|\binstal(?:[aeo]\w*|lier\w*|le[rz]|la(?:re)?)\b", re.I
)
_ADVISES = re.compile(
    r"\b(?:(?:re)?install|get|add|use|using|try|need|requir|switch|upgrad|fetch|pull|fix)\w{0,3}\b", re.I
)
_NAME = r"`?([A-Za-z][\w.-]*\w)`?"
_NAMED = re.compile(
    rf"(?<![\w/.-]){_NAME}(?: (?:pip |python |pypi )?(?:package|wheel)\b"
    r"| (?:from|via|with) (?:PyPI|pip|conda|npm)\b|==\d+\.\d)"
    rf"|\bpackage (?:called |named |(?=`)){_NAME}|\badd {_NAME} to (?:\w+ )?`?(?:requirements|dependencies)",
    re.I,
)
_TOKEN = re.compile(r"`[^`]*`|[^\s,;:()]+|[,;:()]")
_ENDING = re.compile(r"(?:e?s|e?d|ing|ly|er|est)$")


def packages(sentence: str, grounds: Grounds) -> Iterator[str]:
    """`sentence` keeps its code spans of one word, with their backticks."""
    named = [next(filter(None, found.groups())) for found in _NAMED.finditer(sentence) if _ADVISES.search(sentence)]
    for verb in _ACQUIRE.finditer(sentence):
        if not _AS_A_NOUN.search(sentence[: verb.start()]):
            named += _objects(_TOKEN.findall(sentence[verb.end() :]))
    if _ACQUIRE_ABROAD.search(sentence):
        latin = not re.search(rf"{UNSPACED}|[а-я]", sentence)
        named += re.findall(r"`[a-z][\w-]*`" if latin else r"(?<![\w/.-])[a-z][a-z\d-]+(?![\w/(]|\.\w)", sentence)
    return judge(named, grounds)


def judge(named: list[str], grounds: Grounds) -> Iterator[str]:
    for name in (name for name in named if not name.endswith("n't")):
        name = re.sub(r"[\[<>=~!].*|'s$", "", name.strip("`\"'“”.!?*"))
        if not (name.startswith(("/", "$")) or all(_is_harmless(part, grounds) for part in name.split("/"))):
            yield installs.unknown(name)


def _objects(tokens: list[str]) -> Iterator[str]:
    """The words up to the next preposition. After "and" or a comma, only what looks like a name or ends a list."""
    listing = False
    for token, following in zip(tokens, [*tokens[1:], ";"], strict=False):
        word = token.lower().rstrip(".")
        if word in ("and", "or", ",", "plus"):
            listing = True
        elif word in words("prose.stops") or word in ":()" or re.match(UNSPACED, word):
            if listing or word not in words("prose.determiners"):
                return
        elif listing and not re.search(r"[`_-]", token) and following not in (",", ";", "and", "first", "too"):
            return
        else:
            yield token


def _is_harmless(name: str, grounds: Grounds) -> bool:
    word = name.lower()
    stem = _ENDING.sub("", word)
    forms = {word, stem, f"{stem}e", word.removeprefix("re-"), word.removesuffix("s")}
    return (
        not re.search("[a-z]{2}", word)
        or any(forms & known for known in (grounds.vocabulary, words("prose.ordinary"), words("prose.stops")))
        or bool(pattern("prose.descriptions").fullmatch(word) or pattern("installs.system").fullmatch(word))
        or grounds.knows_package(word)
        or ("." not in name and grounds.knows_module(name))
        or bool(grounds.project and word == grounds.project.name.lower())
        or grounds.has_file(name)
    )
