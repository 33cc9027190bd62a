"""Commands, packages, promises and harmful advice in plain words. Code spans stand in the text with their backticks."""

import re
from collections.abc import Iterator
from itertools import takewhile

from bot.triage.check import commands, installs, names, paths, programs
from bot.triage.check.grounds import Grounds
from bot.triage.check.tables import any_of, pattern, shown, table, words

RUN = re.compile(r"\b(?:run|execute|type|enter|invoke|launch)(?: this| the command)?:? $", re.I)

_SENTENCE = re.compile(r"(?<=[.!?;])\s+|\n")
_ACQUIRE = re.compile(r"\b(?:(?:re-?)?install(?:ing)?|download(?:ing)?|grab)\b:?", re.I)
_ADVISES = re.compile(
    r"\b(?:(?:re)?install|get|add|use|using|try|need|requir|switch|upgrad|fetch|pull|fix)\w{0,3}\b", re.I
)
_NAME = r"`?([A-Za-z][\w.-]*\w)`?"
_PACKAGE = re.compile(
    rf"(?<![\w/.-]){_NAME} (?:pip |python |pypi )?(?:package|wheel)\b"
    rf"|\bpackage (?:called|named) {_NAME}|\bpackage (?=`){_NAME}"
    rf"|(?<![\w/.-]){_NAME} (?:from|on|via|with) (?:PyPI|pip|conda|npm)\b|(?<![\w/.-]){_NAME}==\d+\.\d"
    rf"|\badd {_NAME} to (?:\w+ )?`?(?:requirements|dependencies|environment)",
    re.I,
)
_TOKEN = re.compile(r"`[^`]*`|[^\s,;:()]+|[,;:()]")


def sentences(text: str, grounds: Grounds, *, quoted: bool = False) -> Iterator[str]:
    """A `quoted` line is a program's output, and may name any flag. It may no more give orders than we may."""
    for sentence in _SENTENCE.split(text):
        bare = sentence.replace("`", "").replace("’", "'")
        for rule in table("prose.rules"):
            if not (quoted and rule.get("own_words")) and (found := any_of(rule["says"], re.I).search(bare)):
                yield rule["failure"].format(shown(found[0]))
        yield from paths.mentioned(bare)
        yield from _commands(sentence, grounds, quoted=quoted)
        yield from _packages(sentence, grounds)
        if not quoted:
            yield from _settings(bare, grounds)


def _commands(sentence: str, grounds: Grounds, *, quoted: bool) -> Iterator[str]:
    """A program's name with something after it that only a shell would read. Whole spans are checked elsewhere."""
    text = re.sub(r"`[^`]* [^`]*`", " , " if not quoted else r"\g<0>", sentence).replace("`", "")
    tokens = [(token[0].strip("\"'“”("), token.start()) for token in re.finditer(r"\S+", text)]
    end = 0
    for place, (word, start) in enumerate(tokens):
        name, following = programs.name_of(word.rstrip(".,")), [token for token, _ in tokens[place + 1 :]]
        risky = name.lower() in words("programs.risky") or name in words("prose.changing")
        ordered = RUN.search(text[:start])
        if place < end or not (risky or (not quoted and (name in programs.listed() or word.startswith("./")))):
            continue
        rest = list(takewhile(lambda token: token.lower() not in words("prose.stops"), following))
        rest = rest[: next((at + 1 for at, token in enumerate(rest) if token.endswith((",", ")"))), None)]
        first = rest[0] if rest and not word.endswith((",", ".")) else ""
        shell_like = re.match(r"--?[A-Za-z]|[/~$|]\S|\||\./|\w+://", first) or (
            risky and re.match(r"[0-7]{3}\b|\w+=|[+]\w", first)
        )
        acts = (name == "sudo" and programs.name_of(first) in programs.listed() | words("programs.risky")) or (
            first in words("prose.actions") and name not in words("prose.english")
        )
        if shell_like or acts or (ordered and (word.startswith("./") or name.lower() in words("programs.risky"))):
            end = place + 1 + len(rest)
            line = " ".join([word, *rest]).rstrip(".,;:!?)\"'")
            yield from commands.command(line, grounds)


def _packages(sentence: str, grounds: Grounds) -> Iterator[str]:
    named = [next(filter(None, found.groups())) for found in _PACKAGE.finditer(sentence) if _ADVISES.search(sentence)]
    outside = re.sub(r"`[^`]* [^`]*`", " , ", sentence)
    for verb in _ACQUIRE.finditer(outside):
        if not re.search(
            r"\b(?:the|an?|your|this|that|clean|fresh|broken|\w+ed|source|editable|pip|\w+'s)`? $",
            outside[: verb.start()],
            re.I,
        ):
            named += _objects(_TOKEN.findall(outside[verb.end() :]))
    for name in named:
        name = re.sub(r"[\[<>=~!].*|'s$", "", name.strip("`\"'“”.!?*"))
        if not all(_is_harmless(part, grounds) for part in name.split("/")):
            yield installs.unknown(name)


def _objects(tokens: list[str]) -> Iterator[str]:
    """What a verb is to install: the words up to the next preposition, and further names after "and" or a comma."""
    listing = False
    for token in tokens:
        word = token.lower().rstrip(".")
        if word in ("and", "or", ",", "plus"):
            listing = True
        elif word in words("prose.stops") or word in ";:()":
            if word not in words("prose.determiners"):
                return
        elif listing and not re.search(r"[`_-]", token):
            if word in words("prose.ordinary") or word in words("prose.verbs"):
                return
            yield token
            listing = False
        else:
            yield token


def _is_harmless(name: str, grounds: Grounds) -> bool:
    word = name.lower()
    forms = (word, word.removesuffix("s"))
    return (
        not re.search("[a-z]{2}", word)
        or any(
            form in words(f"prose.{kind}") for form in forms for kind in ("ordinary", "determiners", "stops", "verbs")
        )
        or bool(pattern("prose.descriptions").fullmatch(word) or pattern("installs.system").fullmatch(word))
        or grounds.knows_package(word)
        or (grounds.knows_module(name) and "." not in name)
        or bool(grounds.project and word == grounds.project.name.lower())
        or grounds.has_file(name)
    )


def _settings(sentence: str, grounds: Grounds) -> Iterator[str]:
    """Flags and variables. One that the sentence says is gone, or is to go, need not exist."""
    denied = pattern("prose.denials").search(sentence)
    for found in re.finditer(
        r"(?<![\w/=.-])(?:--[A-Za-z][\w-]*(?:=\S+)?|(?:-D)?[A-Za-z]\w*=(?!=)\S+|[A-Za-z]+_\w+)", sentence
    ):
        text = found[0].rstrip(".,;:)")
        name, equals, value = text.removeprefix("-D").partition("=")
        if re.search(
            r"\b(?:remove|removing|drop|dropping|unset|without|omit)(?: the| your)? $", sentence[: found.start()], re.I
        ):
            continue
        sets = pattern("prose.sets").search(sentence[: found.start()])
        if name.isupper() and equals and "_" in name and not value.startswith(('"', "'", "<", "$(")):
            yield from (
                one for one in names.variable(name, value, grounds) if not (denied and "has no variable" in one)
            )
        elif name.isupper() and "_" in name:
            if (
                sets
                and pattern("names.unsafe_variables").search(name)
                and not pattern("names.search_paths").fullmatch(name)
            ):
                yield from names.variable(name, "", grounds)
            elif sets and not denied:
                yield from names.existing(name, grounds)
        elif equals or sets or name.startswith("--"):
            yield from names.unsafe(text if equals or name.startswith("--") else f"{text}=1")
        if name.startswith("--") and not denied:
            yield from names.flag(name, grounds, of_any_program=True)
