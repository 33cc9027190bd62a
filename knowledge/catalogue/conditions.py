"""The facts that a fix file may test in `when` and print with `{{name}}`. Nothing in either is executed."""

import operator
import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Annotated, get_args

from pydantic import AfterValidator

from knowledge.catalogue import libraries, programs, traits
from knowledge.platforms import facts as machine
from knowledge.platforms.builds import FRAMEWORKS, numbers
from knowledge.probe import CheckName, Status
from knowledge.reading.packages.names import normalised

# Each value is a number, a version, or text from our own tables: never the reporter's words.
_VERSIONS = (
    "driver",
    "driver_cuda",
    "cudnn",
    "nccl",
    "rocm",
    "python",
    "torch",
    "tensorflow",
    "jax",
    "project_version",
)
_YES = ("container", "cpu_build", "traceback", "regression", "failure", "crash", "server", "runs_engine", *traits.SHOWN)
FACTS: dict[str, tuple[str, ...]] = {  # with the values that each can have, where those are few
    **dict.fromkeys((*_VERSIONS, "gpu_count", "ranks", "gpu_memory", "memory_finding", "fitting_length", "error"), ()),
    **dict.fromkeys(_YES, ("yes",)),
    "os": ("linux", "windows", "wsl", "macos"),
    "framework": tuple(FRAMEWORKS),
    **dict.fromkeys(("program", "engine"), programs.names()),
    "reproducer": ("code", "command", "link"),
    "memory": ("too-big", "held", "fragmented", "full", "low"),
    **machine.NAMES,
    **libraries.NAMES,
}
# These take a name after a dot. They can be tested but not printed, since their values are the reporter's.
FAMILIES = frozenset({"uses", "package", "variable", "flag", "probe"})

CONDITION = re.compile(r"(!?)([a-z_]+)(\.[\w.-]+)?(?:\s*(<=|>=|<|>|=)\s*([\w.|-]+))?")
PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _require_known(name: str, known: Collection[str]) -> None:
    if name not in known:
        hint = "".join(f" (did you mean {close}?)" for close in get_close_matches(name, known, n=1))
        raise ValueError(f"{name} is not a known fact{hint}")


def _checked_condition(condition: str) -> str:
    if not (match := CONDITION.fullmatch(condition)):
        raise ValueError("a condition looks like `container`, `!container`, `os=windows|wsl` or `torch<2.1`")
    _require_known(match[2], FAMILIES if match[3] else FACTS)
    if match[4] in ORDERINGS and not numbers(match[5]):
        raise ValueError(f"`{match[4]}` compares with a number or a version")
    return condition


def _checked_template(template: str) -> str:
    for name in PLACEHOLDER.findall(template):
        _require_known(name, FACTS)
    return template


Condition = Annotated[str, AfterValidator(_checked_condition)]
Template = Annotated[str, AfterValidator(_checked_template)]


def never_true(condition: str) -> str | None:
    """Why a condition tests for something that no report can have, if it does."""
    match = CONDITION.fullmatch(condition)
    assert match, "conditions are checked when their file is read"
    _, name, member, comparison, wanted = (part.lower() for part in match.groups(""))
    members = {"uses": traits.software(), "probe": get_args(CheckName)}.get(name) if member else None
    if members and member[1:] not in members:
        return f"`{condition}` can never match: after `{name}.` comes one of {', '.join(members)}"
    values = {"uses": ("yes",), "probe": get_args(Status)}.get(name) if member else FACTS[name]
    if values and comparison and (comparison != "=" or set(wanted.split("|")) - set(values)):
        return f"`{condition}` can never match: {name}{member} is one of {', '.join(values)}"
    return None


def hold(conditions: Iterable[str], facts: Mapping[str, str]) -> bool:
    """Whether all conditions are true. A test of an unknown fact is false, and so its negation is true."""
    for negated, fact, comparison, wanted in map(_parsed, conditions):
        if _compare(facts.get(fact), comparison, wanted) == negated:
            return False
    return True


@lru_cache(maxsize=4096)
def _parsed(condition: str) -> tuple[bool, str, str, str]:
    match = CONDITION.fullmatch(condition)
    assert match, "conditions are checked when their file is read"
    negated, name, member, comparison, wanted = match.groups("")
    fact = f"package.{normalised(member[1:])}" if name == "package" else (name + member).lower()
    return bool(negated), fact, comparison, wanted


def _compare(value: str | None, comparison: str, wanted: str) -> bool:
    if value is None or not comparison:
        return value is not None
    if comparison == "=":
        return any(f"{value}.".lower().startswith(f"{choice}.") for choice in wanted.lower().split("|"))
    have, limit = numbers(value), numbers(wanted)
    return bool(have) and ORDERINGS[comparison]((have + (0,) * len(limit))[: len(limit)], limit)


def fill(template: str, facts: Mapping[str, str]) -> str | None:
    """The text with its placeholders filled, or None when one of them is unknown."""
    if not all(name in facts for name in PLACEHOLDER.findall(template)):
        return None
    return PLACEHOLDER.sub(lambda match: facts[match[1]], template)
