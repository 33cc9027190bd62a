"""The errors which say that a package lacks a module, a name or an argument. Only these need its releases."""

import re

from knowledge.report import Report

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,99}"
_DOTTED = rf"{_NAME}(?:\.{_NAME}){{0,11}}"
IN_MODULE = (
    re.compile(rf"cannot import name '(?P<name>{_NAME})' from '(?P<module>{_DOTTED})'"),
    re.compile(rf"\bmodule '?(?P<module>{_DOTTED})'? has no attribute '?(?P<name>{_NAME})"),
    re.compile(rf"No module named '(?P<module>{_NAME}\.{_DOTTED})'(?P<name>)"),
)
ATTRIBUTE = re.compile(rf"'(?P<owner>{_NAME})' (?:object )?has no attribute '(?P<name>{_NAME})'")
ARGUMENT = re.compile(rf"(?<![\w.>])(?P<owner>{_DOTTED})\(\) got an unexpected keyword argument '(?P<name>{_NAME})'")
# A circular import, or a folder of the reporter's that shadows the package.
_NOT_A_RELEASE = re.compile(
    r"partially initialized|unknown location|is not a package|' \((?![^)]*-packages)[^)]*\.py\)"
)


def misses_a_name(report: Report) -> bool:
    if not report.crash or _NOT_A_RELEASE.search(message := report.crash.message):
        return False
    return any(pattern.search(message) for pattern in (*IN_MODULE, ATTRIBUTE, ARGUMENT))
