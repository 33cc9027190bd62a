"""Commands, settings, promises and harmful advice in plain words. Code spans stand in the text with their backticks."""

import re
from collections.abc import Iterator
from itertools import takewhile

from bot.triage.check import commands, names, paths, programs, wares
from bot.triage.check.grounds import Grounds
from bot.triage.check.tables import any_of, pattern, shown, spaced, table, words

RUN = re.compile(r"\b(?:run|execute|type|invoke)(?: this| the command)?:? $", re.I)

_SENTENCE = re.compile(r"(?:`[^`\n]*`|[^\n.!?;。]|[.!?;](?=\S))+[.!?;]?")
_OPTION_OR_PATH = re.compile(r"--?[A-Za-z]|[/~$]\S|\||\./|\w+://")
_SETTING = re.compile(r"(?<![\w/=.-])(?:--[A-Za-z][\w-]*(?:=\S+)?|(?:-D)?[A-Za-z]\w*=(?!=)\S+|[A-Za-z]+_\w+)")
_TAKES_AWAY = re.compile(r"\b(?:remove|removing|drop|dropping|unset|without|omit)(?: the| your)? $", re.I)


def sentences(text: str, grounds: Grounds, *, quoted: bool = False) -> Iterator[str]:
    """A `quoted` line is a program's output, and may name any flag. It may no more give orders than we may."""
    for sentence in _SENTENCE.findall(spaced(text)):
        bare = sentence.replace("`", "").replace("’", "'")
        for rule in table("prose.rules"):
            if not (quoted and rule.get("own_words")) and (found := any_of(rule["says"], re.I).search(bare)):
                yield rule["failure"].format(shown(found[0]))
        yield from paths.mentioned(bare)
        # In prose, a span of several words has been checked by itself.
        rest = sentence if quoted else re.sub("`[^`]*`", lambda span: " ; " if " " in span[0] else span[0], sentence)
        yield from _commands(rest.replace("`", " ; " if quoted else ""), grounds, quoted=quoted)
        yield from wares.packages(rest.replace("`", "") if quoted else rest, grounds)
        if re.search(r"`[^`]* install`", sentence):  # whose package stands in another span
            yield from wares.judge(re.findall(r"`[a-z][\w-]*`", rest), grounds)
        if not quoted:
            yield from _settings(bare, grounds)


def _commands(text: str, grounds: Grounds, *, quoted: bool) -> Iterator[str]:
    """A program's name with something after it that only a shell would read."""
    tokens = [(token[0].strip("\"'“”("), token.start()) for token in re.finditer(r"\S+", text)]
    end = 0
    for place, (word, start) in enumerate(tokens):
        name = programs.name_of(word.rstrip(".,"))
        harmful = name.lower() in words("programs.risky")
        risky = harmful or name in words("prose.changing")
        if place < end or not (risky or (not quoted and (name in programs.listed() or word.startswith("./")))):
            continue
        rest = [] if word.endswith((",", ".")) else _arguments([token for token, _ in tokens[place + 1 :]])
        first = rest[0] if rest else ""
        if (
            _OPTION_OR_PATH.match(first)
            or (harmful and re.match(r"[0-7]{3}\b|\w+=|\+\w", first))
            or (name == "sudo" and programs.name_of(first) in programs.listed() | words("programs.risky"))
            or (first in words("prose.actions") and risky)
            or (RUN.search(text[:start]) and (harmful or word.startswith("./")))
        ):
            end = place + 1 + len(rest)
            yield from commands.command(" ".join([word, *rest]).rstrip(".,;:!?)\"'"), grounds)


def _arguments(following: list[str]) -> list[str]:
    """Up to where the sentence goes on."""
    rest = list(takewhile(lambda one: one.lower() not in words("prose.stops") and one.isascii(), following))
    return rest[: next((place + 1 for place, one in enumerate(rest) if one.endswith((",", ")"))), None)]


def _settings(sentence: str, grounds: Grounds) -> Iterator[str]:
    """Flags and variables. One that the sentence says is gone, or is to go, need not exist."""
    denied = pattern("prose.denials").search(sentence)
    for found in _SETTING.finditer(sentence):
        text, before = found[0].rstrip(".,;:)?!"), sentence[: found.start()]
        name, equals, value = text.removeprefix("-D").partition("=")
        sets = equals or name.startswith("--") or pattern("prose.sets").search(before)
        if not sets or _TAKES_AWAY.search(before):
            continue
        if name.isupper() and "_" in name:
            if equals and not value.startswith(('"', "'", "<", "$(")):
                yield from names.harmless(name, value)
            elif pattern("names.unsafe_variables").search(name) and not pattern("names.expandable").fullmatch(name):
                yield from names.harmless(name, "")
            yield from () if denied else names.existing(name, grounds)
        else:
            yield from names.unsafe(text if equals or name.startswith("--") else f"{text}=1")
            yield from names.flag(name, grounds, of_any_program=True) if name.startswith("--") and not denied else ()
