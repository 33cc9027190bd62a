"""One line of a Python traceback or a native backtrace, without its addresses and arguments."""

import re
from typing import NamedTuple

from knowledge.reading.crash.lists import among

_NAME = r"(?P<function>[\w<>.]++)"
_LINE = r"(?P<line>\d{1,7}+)"
_FILE = r"(?P<path>\S{1,300}\.pyc?|<ipython-input\S++)"
# Each form with a literal that it holds.
_PYTHON = [
    (literal, re.compile(pattern))
    for literal, pattern in (
        ('File "', rf'File "(?P<path>[^"]{{1,300}}+)", line {_LINE}(?:,? in {_NAME}|$)'),
        ("File ", rf'File (?P<path>[^\s"][^"]{{0,300}}?\.pyx?):{_LINE}(?:, in {_NAME}|$)'),  # IPython 8
        (" In", rf"(?P<path>(?:Cell|Input) In ?\[\d{{1,6}}\])(?=, )(?:, line {_LINE})?(?:, in {_NAME})?"),
        (" in ", rf"^ {{0,8}}{_FILE} in {_NAME}"),  # older IPython, and Colab
        (" in ", rf"^(?:[^│]{{0,80}}│ )?{_FILE}:{_LINE}:? in {_NAME}"),  # Rich, and pytest
        (".py:", rf"^ {{4}}{_FILE}:{_LINE} (?P<function>\w++)(?: ++\*++)?$"),  # TensorFlow's AutoGraph
    )
]
_MARKED = re.compile(rf"(?:^ {{0,8}}-{{1,6}}>|│ ❱) {{1,6}}{_LINE}[ │]*+(?P<statement>.*)")
_NATIVE = re.compile(
    r"(?:(?:^|\s)#\d{1,3}:? ++(?:0x[\da-f]++ ++(?:in |\S{1,80}`)?|(?=\S++ \(\w*[=)]))"  # gdb, lldb, sanitizers, systemd
    r"|\bframe #\d{1,3}: |@ ++0x[\da-f]++ ++(?:\d++ ++|\(unknown\) ++)?"  # c10, glog
    r"|^\S{1,300}\((?=\w++\+0x))"  # backtrace_symbols
    r"(?P<rest>\S.*)"
)
_SOURCE = re.compile(r" at (?P<path>\S{1,300}):(?P<line>\d{1,7})")
_SYSTEM_LIBRARY = re.compile(
    r"\blib(?:c|m|dl|pthread|stdc\+\+|gcc_s|gomp|python[\d.m]*|system_\w+)[.-]|\bld-linux|glibc|sysdeps/|nptl/|malloc\.c"
)
_ARGUMENTS = re.compile(r"<[^<>]*>")
_MANGLED_PART = re.compile(r"L?([1-9]\d?)")
_INSTALLED = re.compile(r"(?:site|dist)-packages/([\w.-]+)")
_STANDARD_LIBRARY = re.compile(
    r"/lib(?:64)?/python[\d.]+/|/python\d*/lib/|conda\d?/(?:envs/[^/]+/)?lib/|^<frozen", re.I
)


class Call(NamedTuple):
    path: str = ""  # with forward slashes
    function: str = ""
    statement: str = ""  # the line of source that Python prints below the frame
    line: int | None = None

    def __str__(self) -> str:
        return " in ".join(filter(None, (self.file, self.function)))

    @property
    def file(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def package(self) -> str | None:
        """The installed Python package that holds the file."""
        names = _INSTALLED.findall(self.path)
        return names[-1].removesuffix(".py") if names else None

    @property
    def is_cell(self) -> bool:
        """Whether it is in a notebook, whose cells have the same names for everyone."""
        return bool(re.search(r"^(?:Cell|Input) In|ipython-input-|/ipykernel_\d", self.path))

    @property
    def is_passage(self) -> bool:
        """Whether unrelated crashes pass through it too."""
        standard = not self.package and _STANDARD_LIBRARY.search(self.path)
        return bool(standard) or (self.function != "<module>" and self._is_listed())

    def _is_listed(self) -> bool:
        is_method = self.path.endswith(".py") and self.function.startswith(("__init", "__get", "__post", "main"))
        return not is_method and among("passages", self.function)


def located(path: str, function: str = "", line: str | None = None) -> Call:
    return Call(path.replace("\\", "/"), function_name(function), line=int(line) if line else None)


def python_frame(line: str) -> Call | None:
    for literal, pattern in _PYTHON:
        if literal in line and (found := pattern.search(line)):
            parts = found.groupdict()
            function = (parts["function"] or "<module>").rpartition(".")[2]
            call = located(parts["path"], line=parts.get("line"))
            return call._replace(function="<module>" if function == "<cell" else function)
    return None


def with_marked_line(call: Call, line: str) -> Call | None:
    """IPython and Rich print the source around a frame, and mark the line that ran."""
    if not (found := _MARKED.search(line)):
        return None
    return call._replace(statement=found["statement"].rstrip(" │"), line=call.line or int(found["line"]))


def native_frame(line: str) -> Call | None:
    """A frame of the C runtime or the interpreter has no name."""
    if not (found := _NATIVE.search(line)):
        return None
    if _SYSTEM_LIBRARY.search(line):
        return Call(function="??")
    path, number = source.groups() if (source := _SOURCE.search(found["rest"])) else ("", None)
    return located(path, function_name(found["rest"]) or "??", number)


def function_name(signature: str) -> str:
    """`void ns::run<float, 64>(int) [with T = half]` and its mangled form are both `ns::run`."""
    name = signature.replace("(anonymous namespace)::", "")
    for _ in range(6):  # templates nest, but seldom deeper
        name = _ARGUMENTS.sub("", name)
    words = re.split(r"[(+\[<]| (?:at|from|in) ", name, maxsplit=1)[0].split()
    name = words[-1].strip("*&") if words else ""
    if name.startswith("0x") or "/" in name or ".so" in name:  # no symbol, so an address or the library's file
        return ""
    return _demangled(name) if name.startswith("_Z") else name.partition(".")[0]


def _demangled(symbol: str) -> str:
    """The qualified name alone, which is a run of words that each follow their length."""
    rest = symbol.removeprefix("_Z").lstrip("ZNK")
    if rest.startswith("S"):
        return "std::"
    parts = []
    while length := _MANGLED_PART.match(rest):
        end = length.end() + int(length[1])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if symbol.startswith(("_ZN", "_ZZN")) else ""
    return "::".join(part for part in parts if not part.startswith("_GLOBAL_"))
