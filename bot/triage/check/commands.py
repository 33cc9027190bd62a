"""Whatever stands in a block to be copied: shell, Python, or a piece of configuration."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from bot.packages.scopes import strings
from bot.triage.check import links, names, paths, programs, python
from bot.triage.check.grounds import Grounds
from bot.triage.check.shell import PLACEHOLDER, Call, Pipeline, Unreadable, Word, read_script
from bot.triage.check.tables import any_of, pattern, shown, table, words

_YAML = re.compile(r"(?: *(?:- )?[\w.-]+:(?: +[\w .,/:\"'\[\]=+-]*)?(?:#.*)?(?:\n+|$))+")
_SETTING = re.compile(r"\"?([\w.-]+)\"?: *(\"[^\"]*\"|[^\s,{}]*)")
_BUNDLED_PYTHON = re.compile(r"^(?:[A-Za-z]:\\)?(?:[\w.-]+\\)+python\.exe(?= )", re.M)
_SPACED_DEFINITION = re.compile(r"(?<!\S)-D (?=\w+=)")
_POWERSHELL = re.compile(r"\$env:(\w+) ?= ?(.*)")


def language_of(command: str) -> Literal["sh", "python", "json", "yaml"]:
    """The language in which a command is checked, and so the one that its block must be labelled with."""
    text = command.strip()
    with suppress(ValueError, RecursionError):
        if text.startswith(("{", '"')) and isinstance(
            json.loads(text if text[0] == "{" else f"{{{text.rstrip(',')}}}"), dict
        ):
            return "json"
    return "yaml" if _YAML.fullmatch(text) else "python" if python.read_python(text) else "sh"


def command(text: str, grounds: Grounds) -> Iterator[str]:
    if grounds.gives_whole(text) and not re.search(r"\brm\b.* \.?/?\*", text):
        return
    language = language_of(text)
    if odd := re.search(r"[^\t\n -~…]", text.replace("\r\n", "\n")):
        yield f"Write commands in plain ASCII, without U+{ord(odd[0]):04X}."
    elif language == "sh":
        try:
            for pipeline in read_script(_as_in_bash(text)).pipelines:
                yield from _pipeline(pipeline, grounds)
        except Unreadable as piece:
            yield f"What {shown(str(piece))} does cannot be checked, so write plain commands, or say it in words."
    elif language == "python" and (tree := python.read_python(text)):
        yield from python.snippet(tree, grounds)
    else:
        yield from _configuration(text, grounds)


def _as_in_bash(text: str) -> str:
    """The same command without what only trips the parser: a bundled Python's Windows path, or no program at all."""
    text = _SPACED_DEFINITION.sub("-D", _BUNDLED_PYTHON.sub("python", text))
    return f"<program> {text}" if text.startswith("--") else text


def asides(text: str) -> Iterator[str]:
    """The words that a command only shows, in its comments and strings. They are prose."""
    if tree := python.read_python(text):
        yield from (*strings([tree]), *re.findall("#(.*)", text))
    elif language_of(text) != "sh":
        yield text
    else:
        with suppress(Unreadable):
            script = read_script(_as_in_bash(text))
            yield from script.comments
            for call in (call for pipeline in script.pipelines for call in pipeline):
                if call.texts[:1] in (["echo"], ["printf"], [PLACEHOLDER]):
                    yield " ".join(call.texts[1:])
                elif call.words and programs.name_of(call.texts[0]) == "python":
                    yield from (
                        aside for one in (*call.texts[2:], call.document or "") if " " in one for aside in asides(one)
                    )
            yield from re.findall(r"<([^<>\n]* [^<>\n]*)>", text)


def _configuration(text: str, grounds: Grounds) -> Iterator[str]:
    yield from links.addresses(text, grounds)
    yield from paths.mentioned(text)
    if re.search(r"[$`\\]", text):
        yield "Leave $, backticks and backslashes out of a piece of configuration."
    for key, value in _SETTING.findall(text):
        yield from names.variable(key, value.strip("\"'"), grounds) if key.isupper() else names.unsafe(f"{key}={value}")
        if key.lower() in words("names.running_keys"):
            yield f"The key {shown(key)} runs or mounts something, so leave it out."


def _pipeline(pipeline: Pipeline, grounds: Grounds) -> Iterator[str]:
    failures = [failure for place in range(len(pipeline)) for failure in _call(pipeline, place, grounds)]
    # What `rm *` deletes depends on the `cd` before it, which its source may not share.
    sweeps = any("rm" in call.texts and re.search(r" \.?/?\*?(?: |$)", f"{call}") for call in pipeline)
    if failures and (sweeps or not grounds.gives(pipeline)):
        yield from failures


def _call(pipeline: Pipeline, place: int, grounds: Grounds) -> Iterator[str]:
    whole = pipeline[place]
    if setting := _POWERSHELL.fullmatch(" ".join(whole.texts)):
        if any(word.commands or set(word.variables) - {"env"} for word in whole.parts) or whole.writes:
            yield f"Set {setting[1]} to a plain value."
        yield from names.variable(setting[1], setting[2], grounds)
        return
    call = programs.unwrapped(whole)
    name = programs.name_of(call.texts[0]) if call.words else ""
    inert = name in words("programs.inert")
    for word in whole.parts:
        yield from paths.mentioned(word.text)
        yield from links.addresses(word.text, grounds) if word.text not in call.texts[2:3] or name != "python" else ()
        for inner in word.commands:
            yield from _pipeline(inner, grounds)
        if name != "docker":  # which hands a variable on without showing it
            yield from (
                f"Do not use ${one}, which is a secret."
                for one in word.variables
                if pattern("names.secret").search(one)
            )
    for word in (*call.words[: 1 if inert else None], *call.reads, *call.writes):
        yield from _computed(word, name, grounds)
    for variable, value in call.assignments:
        yield from (
            _computed(value, name, grounds)
            if not pattern("names.search_paths").fullmatch(variable)
            else _found(value, grounds)
        )
        yield from names.variable(variable, value.text, grounds)
    yield from (failure for word in call.reads for failure in paths.read(word.text))
    yield from (failure for word in call.writes for failure in paths.written(word.text))
    if {"sudo", "xargs"} & {programs.name_of(one) for one in whole.texts[: len(whole.words) - len(call.words)]}:
        allowed = inert or (
            "xargs" not in whole.texts and name not in words("programs.never_as_root") and name in programs.listed()
        )
        if call.words and not allowed:
            yield f"Run {shown(str(call))} without sudo or xargs."
    if "watch" in map(programs.name_of, whole.texts[:2]) and not re.fullmatch(r"[\w =,./-]*", str(whole)):
        yield "Give watch only plain words, since it hands them to a shell."
    if name in ("env", "printenv"):
        yield from _environment(call, pipeline[place + 1 :])
    elif call.document is not None and name != "python":
        yield "Leave the here-document out."
    elif place and name in ("gdb", "docker"):
        yield f"Pipe nothing into {name}."
    else:
        yield from programs.program(call, grounds)


def _computed(word: Word, program: str, grounds: Grounds) -> Iterator[str]:
    """An argument that is only known when the command runs could be any option or path."""
    values = any_of(table("programs.values")).fullmatch
    for inner in word.commands:
        if not (values(str(inner[0])) and all(re.fullmatch(r"(?:head|tail) -[n\d ]+", str(one)) for one in inner[1:])):
            yield f"Write out the value of {shown(str(inner[0]))} in place of running it inside another command."
    for variable in word.variables:
        usual = pattern("names.expandable").fullmatch(variable) or program == "docker"
        if not usual or re.search(rf"\b{re.escape(variable)}=\S*\$\(", grounds.answer):
            yield f"Write a value or <a placeholder> in place of ${variable}."


def _found(value: Word, grounds: Grounds) -> Iterator[str]:
    """A search path may be worked out from where a package or a program is installed."""
    for inner in value.commands:
        located = re.search(r"__file__|__path__|getsitepackages|sysconfig|^(?:dirname \$\(\)|pip show)", str(inner[0]))
        if not located or re.search(r"/tmp|Downloads|\.\.", repr(inner)):
            yield from _computed(Word("", commands=(inner,)), "", grounds)


def _environment(call: Call, later: Pipeline) -> Iterator[str]:
    asked = call.texts[1:]
    named = asked and all(one.isidentifier() and not pattern("names.secret").search(one) for one in asked)
    following = [one.texts for one in later if one.texts != ["sort"]]
    narrowed = not asked and following and following[0][:1] == ["grep"] and programs.is_narrow(following[0][1:])
    if not ((named and call.texts[0] == "printenv") or narrowed):
        yield "The whole environment holds secrets, so print named variables, or pipe it to grep for a prefix."
