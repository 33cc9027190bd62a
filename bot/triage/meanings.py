"""What an error means: a library's code from the tables, or a message that a framework words itself."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache

from knowledge.base import Frozen
from knowledge.platforms import error_codes
from knowledge.platforms.error_codes import ErrorCode
from knowledge.tables import read_data

_NUMBERED = re.compile(r"(cuda|hip)? ?(?:error:? ?)?(?:code:? ?)?([0-9]{1,5})(?:[:,(\s-]+(.+?)\)?)?", re.IGNORECASE)


class Meaning(Frozen):
    code: str
    library: str = ""
    title: str = ""  # for a message, whose code is only our name for it
    meaning: str = ""
    message: str = ""
    number: int | None = None
    old_number: int | None = None
    sticky: bool = False


@cache
def _messages() -> dict[str, Meaning]:
    return {code: Meaning(code=code, **entry) for code, entry in tomllib.loads(read_data("messages.toml")).items()}


def every() -> list[Meaning]:
    """Each error once, in its usual spelling."""
    return [*(Meaning(**dict(code)) for code in error_codes.all_codes() if not code.same_as), *_messages().values()]


def lookup(text: str) -> tuple[Meaning, ...]:
    """The errors with this symbol, message or number, each in one spelling."""
    if message := _messages().get(text.lower()):
        return (message,)
    distinct: dict[str, Meaning] = {}
    for code in sorted(numbered(text) or error_codes.lookup(text), key=lambda code: bool(code.same_as)):
        distinct.setdefault(error_codes.canonical(code.code), Meaning(**dict(code)))
    return tuple(distinct.values())


def numbered(text: str) -> list[ErrorCode]:
    """The errors that `801`, `HIP error 801` or `Error 801: operation not supported` can be."""
    if not (match := _NUMBERED.fullmatch(text)):
        return []
    maker, number, message = match.groups("")
    codes = [code for code in error_codes.lookup(number) if code.code.lower().startswith(maker.lower())]
    return [code for code in codes if not message or code in error_codes.lookup(message)]


def are_twins(errors: Sequence[Meaning]) -> bool:
    """HIP gives many of CUDA's errors the same number and meaning."""
    return [error.library for error in errors] == ["runtime", "hip"]


def meaning(code: str) -> Meaning:
    """Empty but for its code where the tables do not have it."""
    return next(iter(lookup(code)), Meaning(code=code))


def aliases(code: str) -> list[str]:
    usual = error_codes.canonical(code)
    return [one.code for one in error_codes.all_codes() if usual in (one.code, one.same_as) and one.code != code]
