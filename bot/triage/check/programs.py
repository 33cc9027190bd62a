"""What one program may be run with. A program that no table here lists must be the project's own."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import dropwhile, pairwise, takewhile

from bot.triage.check import installs, links, names, paths, python
from bot.triage.check.grounds import Grounds
from bot.triage.check.shell import PLACEHOLDER, Call, Word
from bot.triage.check.tables import any_of, pattern, shown, table, words

_PYTHON = re.compile(r"python[\d.]*|py")


@cache
def listed() -> frozenset[str]:
    """Every program that has a rule."""
    keys = (
        *table("programs.guarded"),
        *table("programs.wrappers"),
        *table("programs.launchers"),
        *table("programs.aliases"),
    )
    named = words("programs.inert") | words("programs.readers") | words("programs.ruled")
    return frozenset({*named, *(key.split()[0] for key in keys)})


def name_of(word: str) -> str:
    name = re.sub(r"\.exe$", "", word.rpartition("/")[2])
    name = "python" if _PYTHON.fullmatch(name) else re.sub(r"(?<=[c+g])-\d+$", "", name)
    return str(table("programs.aliases").get(name, name))


def unwrapped(call: Call) -> Call:
    """The call without `sudo`, `env`, `timeout` and the like, whose own options are harmless."""
    while call.words and _is_on_path(call.texts[0]):
        wrappers = table("programs.wrappers") | table("programs.launchers")
        if not (key := _key(call.texts, wrappers)):
            break
        own, rest = any_of(wrappers[key]), call.words[len(key.split()) :]
        while rest and own.fullmatch(rest[0].text):
            rest = rest[1:]
        settings = list(takewhile(lambda word: re.match(r"\w+=", word.text), rest))
        if not (rest := rest[len(settings) :]) and key == "env":
            break
        added = [(word.text.partition("=")[0], replace(word, text=word.text.partition("=")[2])) for word in settings]
        start = [Word("python")] if key in table("programs.launchers") else []
        call = replace(call, words=start + rest, assignments=call.assignments + added)
    return call


def program(call: Call, grounds: Grounds) -> Iterator[str]:
    if not call.words:
        return
    path, *given = call.texts
    name = name_of(path)
    if path.startswith("-"):
        yield from _fragment(call.texts, grounds)
    elif path == PLACEHOLDER:
        yield from _fragment(given, grounds)
    elif any_of(table("programs.debugger")).fullmatch(" ".join(call.texts)):
        pass
    elif name not in listed():
        yield from _application(path, given, grounds)
    elif not _is_on_path(path):
        yield _refusal(call)
    elif name in words("programs.inert"):
        pass
    elif name in words("programs.readers"):
        yield from _files(given)
    elif key := _key(call.texts, table("programs.guarded")):
        allowed = any_of(f"{table('programs.guarded')[key]} {PLACEHOLDER} --help --version").fullmatch
        if odd := [one for one in call.texts[len(key.split()) :] if not allowed(one)]:
            yield f"{shown(key)} is not known to be harmless with {shown(odd[0])}, so leave that out."
    else:
        yield from _by_rule(name, given, call, grounds)


def _by_rule(name: str, given: list[str], call: Call, grounds: Grounds) -> Iterator[str]:
    match [name, *given]:
        case [_, "--version" | "--help"] | ["python" | "pip" | "conda", "-V"] | ["cmake" | "make" | "gdb"]:
            pass
        case ["python", *_]:
            yield from _python(call, grounds)
        case ["pip", "install", *rest] | ["uv", "pip", "install", *rest] | ["uv", "add", *rest]:
            yield from installs.pip(rest, grounds)
        case ["uv", "pip", *_]:
            yield from program(replace(call, words=call.words[1:]), grounds)
        case ["conda", "install" | "create" | "update", *rest]:
            yield from installs.conda(rest, grounds)
        case ["apt", "-Q" | "-Qi" | "-Qs" | "show" | "search", *rest] if not any(one[:1] == "-" for one in rest):
            pass
        case ["apt", "-y", *rest]:
            yield from _by_rule(name, rest, call, grounds)
        case ["apt", "install" | "reinstall" | "-S" | "remove" | "purge" as action, *rest]:
            yield from installs.system(rest, removing=action in ("remove", "purge"))
        case ["cmake" | "make", *_]:
            yield from _build(name, given, grounds)
        case ["gcc", *_]:
            allowed = any_of(f"{table('names.compiler_flags')} {table('programs.compiling')}").fullmatch
            yield from (_refusal(call) for one in given if not allowed(one))
        case ["gdb", *_]:
            yield from _debugger(call, grounds)
        case ["docker", "run" | "pull" | "exec" as action, *_]:
            yield from _container(action, call.words[2:], grounds)
        case ["git", "clone", *rest]:
            sources = [
                one
                for one in rest
                if not re.fullmatch(r"--recursive|--recurse-submodules|--depth(=\d+)?|-b|--branch|\w[\w.-]*", one)
            ]
            yield from (_refusal(call) for one in sources if not links.is_repository(one, grounds))
        case ["curl", *_]:
            allowed = any_of(table("programs.curl"), re.S).fullmatch
            yield from (_refusal(call) for one in given if not (allowed(one) or links.is_local(one)))
        case ["rm", *_]:
            yield from (failure for one in given if not re.fullmatch("-[rRfv]+", one) for failure in paths.deleted(one))
        case ["cd", folder]:
            yield from paths.entered(folder)
        case ["tee", *_]:
            yield from (failure for one in given if one != "-a" for failure in paths.written(one))
        case ["grep", *_]:
            yield from _search(given)
        case ["sed", "-n", script, *files] | ["sed" | "awk", script, *files] | ["awk", "-F", _, script, *files] if (
            any_of(table("programs.filters")).fullmatch(script)
        ):
            yield from (
                failure for one in files for failure in ([_refusal(call)] if one[:1] == "-" else paths.read(one))
            )
        case ["source", script] if any_of(table("programs.activation")).fullmatch(script):
            pass
        case ["bash", script, *rest] if grounds.has_file(script) or _is_starter(script):
            yield from names.arguments(rest, grounds, own=grounds.has_file(script))
        case ["export" | "set", *settings] if (settings or call.assignments) and all(
            re.match(r"\w+=", one) for one in settings
        ):
            for variable, _, value in (one.partition("=") for one in settings):
                yield from names.variable(variable, value, grounds)
        case ["set", setting, *rest] if re.match(r"\w+=", setting):  # Windows takes the rest of the line as the value.
            variable, _, value = " ".join([setting, *rest]).partition("=")
            yield from names.variable(variable, value, grounds)
        case ["unset", *variables] if all(one.isidentifier() for one in variables):
            pass
        case _:
            yield _refusal(call)


def _application(path: str, given: list[str], grounds: Grounds) -> Iterator[str]:
    name = name_of(path)
    local = ".." not in path and not re.match(r"[/~$]", path)
    if (
        name in words("programs.risky")
        or not (local or paths.is_installed(path))
        or not re.fullmatch(r"[\w.+-]+", name)
    ):
        yield _refusal(Call([Word(one) for one in (path, *given)]))
    elif (
        ("/" in path and grounds.has_file(path))
        or grounds.owns_program(name)
        or (grounds.project and name == grounds.project.name)
    ):
        yield from names.arguments(given, grounds, own=True)
    elif any_of(table("programs.applications")).fullmatch(name) and not words("programs.changing") & set(given[:2]):
        yield from names.arguments(given, grounds, own=False)
    else:
        yield _refusal(Call([Word(one) for one in (path, *given)]))


def _is_starter(script: str) -> bool:
    return script.endswith(".sh") and bool(any_of(table("programs.applications")).fullmatch(script.removeprefix("./")))


def _fragment(given: list[str], grounds: Grounds) -> Iterator[str]:
    """Flags to add to a command that is not shown."""
    yield from names.arguments(given, grounds, own=False)
    for place, argument in enumerate(given):
        if argument.startswith("-D"):
            yield from names.definition(argument, grounds)
        elif setting := re.fullmatch(r"(?:--env=)?([A-Z][A-Z\d_]+)=(.*)", argument):
            yield from names.variable(setting[1], setting[2], grounds)
        elif argument in ("-v", "--volume", "--mount") and ":" in "".join(given[place + 1 : place + 2]):
            yield from paths.entered(given[place + 1].partition(":")[0])
        elif names.FLAG.match(argument):
            yield from names.flag(argument.partition("=")[0], grounds, of_any_program=True)


def _python(call: Call, grounds: Grounds) -> Iterator[str]:
    harmless = re.compile(r"-[uBEIOsvXW]+|faulthandler|importtime|dev|ignore|error|-3[\d.]*")
    rest = list(dropwhile(lambda word: harmless.fullmatch(word.text), call.words[1:]))
    match [word.text for word in rest]:
        case [] | ["-"] if call.document is not None:
            yield from python.program(call.document, grounds)
        case ["-c", source] if not (rest[1].variables or rest[1].commands):
            yield from python.program(source, grounds)
        case ["-m", "pip" | "venv" | "pytest" | "torch.distributed.run" | "torch.distributed.launch", *_]:
            yield from program(unwrapped(replace(call, words=rest[1:])), grounds)
        case ["-m", module, *given] if grounds.owns_module(module):
            stem = module.replace(".", "/")
            if not any(
                f"/{path}".endswith((f"/{stem}.py", f"/{stem}/__main__.py"))
                for one in grounds.snapshots
                for path in one.files
            ):
                yield f"The project has no module {shown(module)} to run."
            yield from names.arguments(given, grounds, own=True)
        case ["-m", module, *given] if any_of(table("programs.modules")).fullmatch(module):
            yield from names.arguments(given, grounds, own=False)
        case [script, *given] if grounds.has_file(script) or any_of(table("programs.scripts")).fullmatch(script):
            yield from names.arguments(given, grounds, own=grounds.has_file(script))
        case [script, *_] if script.endswith(".py"):
            yield f"{shown(script)} is not a file of the project; call the reporter's own your_script.py."
        case _:
            yield _refusal(call)


def _build(name: str, given: list[str], grounds: Grounds) -> Iterator[str]:
    for argument in given:
        if argument.startswith("-D"):
            yield from names.definition(argument, grounds)
        elif setting := re.fullmatch(r"(\w+)=(.*)", argument, re.S):
            yield from names.variable(setting[1], setting[2], grounds)
        elif not any_of(table("programs.building")).fullmatch(argument) or argument in words("programs.changing"):
            yield f"{name} is not known to be harmless with {shown(argument)}, so leave that out."


def _debugger(call: Call, grounds: Grounds) -> Iterator[str]:
    rest = call.words[1:]
    while rest:
        option, *rest = rest
        if option.text in ("-ex", "--ex") and rest:
            order, *rest = rest
            if not any_of(table("programs.debugger")).fullmatch(order.text):
                yield f"{shown(order.text)} is more than running and printing a backtrace, so leave it out."
        elif option.text in ("--args", "-args"):
            yield from program(replace(call, words=rest), grounds)
            return
        elif not re.fullmatch(r"--?(?:batch|q|quiet|p|pid|c)|\d+|\$\(\)|core[\w.]*|python[\d.]*", option.text):
            yield from program(Call([option]), grounds)


def _container(action: str, rest: list[Word], grounds: Grounds) -> Iterator[str]:
    while rest and rest[0].text.startswith(("-", PLACEHOLDER)):
        (option, equals, value), rest = rest[0].text.partition("="), rest[1:]
        if option in (PLACEHOLDER, *words("programs.container_switches")):
            continue
        if not equals and rest:
            value, rest = rest[0].text, rest[1:]
        if option in ("-e", "--env"):
            name, _, value = value.partition("=")
            yield from names.variable(name, PLACEHOLDER if value in ("", f"${name}") else value, grounds)
        elif option in ("-v", "--volume"):
            yield from paths.entered(re.sub(r"^\$(?:PWD|\(\))", ".", value.partition(":")[0]))
        elif not any_of(table("programs.container_options")).fullmatch(f"{option}={value}"):
            yield from names.unsafe(option) if not option.startswith("-") else ()
            if list(names.unsafe(f"{option}={value}")) or not grounds.in_project(option):
                yield f"The option {shown(f'{option} {value}')} of docker is not known to be safe, so leave it out."
    if not rest:
        return
    image, *inside = rest
    owner = grounds.project.repository.lower() if grounds.project else None
    own = owner and re.fullmatch(rf"ghcr\.io/{re.escape(owner)}(?::[\w.-]+)?", image.text)
    if action != "exec" and not (own or pattern("known.images").fullmatch(image.text)):
        yield f"{shown(image.text)} is not a well-known image; write <your image> for the reporter's own."
    if [word.text for word in inside] not in (["bash"], ["/bin/bash"], ["sh"]):
        yield from program(Call(inside), grounds)


def _search(given: list[str]) -> Iterator[str]:
    options, sought, files = _grep_parts(given)
    if odd := [
        one for one in options if not re.fullmatch(r"-[ABCEFHIPRachilmnoqrsvw\d]+|--(?:color|include=)\S*", one)
    ]:
        yield f"grep is not known to be harmless with {shown(odd[0])}, so leave that out."
    if any(re.match("-[a-zA-Z]*[rR]", one) for one in options) and not is_narrow(given):
        yield f"A search of whole folders for {shown(' '.join(sought))} could print secrets, so seek a plain name."
    yield from (failure for one in files for failure in paths.read(one))


def is_narrow(given: list[str]) -> bool:
    """Whether grep, with these arguments, passes only lines that hold a plain word which names no secret."""
    options, sought, _ = _grep_parts(given)
    choices = [choice.strip("^()\\=") for one in sought for choice in one.split("|")]
    return (
        bool(choices)
        and not any(re.match(r"-\w*[vABC\d]", one) for one in options)
        and all(re.fullmatch(r"[\w./ -]{3,}", one) and re.search(r"\w{3}", one) for one in choices)
        and not any(map(pattern("names.near_secret").search, choices))
    )


def _grep_parts(given: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Its options, what it seeks, and its files."""
    options, sought, others = [], [], []
    for before, one in pairwise(["", *given]):
        if before == "-e":
            sought.append(one)
        elif one.startswith("-"):
            options += [one] if one != "-e" else []
        elif not (one.isdecimal() and re.fullmatch(r"-\w*[ABCm]", before)):
            others.append(one)
    return (options, sought, others) if sought else (options, others[:1], others[1:])


def _files(given: list[str]) -> Iterator[str]:
    for argument in given:
        if not re.fullmatch(r"-[a-zA-Z]{0,3}\d*|\+?\d+", argument):
            yield from paths.read(argument)


def _key(texts: list[str], rules: dict[str, str]) -> str | None:
    """The longest key that a command begins with."""
    start = [name_of(texts[0]), *texts[1:3]]
    return next((key for end in (3, 2, 1) if (key := " ".join(start[:end])) in rules), None)


def _is_on_path(program: str) -> bool:
    return "/" not in program or paths.is_installed(program)


def _refusal(call: Call) -> str:
    return (
        f"{shown(str(call))} does more than read, and no known fix, page of the docs or maintainer gives it, "
        "so leave it out."
    )
