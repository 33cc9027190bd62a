"""Every line of a text that states a failure, each with the frames that are printed around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ahocorasick_rs import AhoCorasick

from knowledge.reading.crash.frames import Call, located, native_frame, python_frame, with_marked_line

LINE_CHARS = 600  # patterns see no more at a time, which keeps the reading linear
MESSAGE_CHARS = 240
MOST_FRAMES = 200  # a runaway recursion has thousands
REACH = 40  # lines from a failure to its backtrace, or from a frame to the next: a debugger prints much in between

Kind = Literal["exception", "assertion", "error", "build", "signal"]

_WORTH_A_LOOK = AhoCorasick(
    [
        *(
            "rror",
            "RROR",
            "xception",
            "ssert",
            "SSERT",
            "ail",
            "ault",
            "File ",
            ".py in ",
            ".pyc in ",
            "0x",
            "Traceback",
        ),
        *(
            "what()",
            "panic",
            "SIG",
            "in function",
            " F ",
            "Invalid __",
            "Abort",
            "Illegal",
            "undefined ref",
            "Kernel Name",
        ),
        *("In[", "In [", "ipython-input", *(f"{mark}{digit}" for mark in ("#", ".py:", "\nF") for digit in range(10))),
    ]
)
_FLATTENED = re.compile(r'\\n|(?=File ")| {8,}+')
# Colab and VS Code make links of a traceback's paths and line numbers.
_LINK = re.compile(
    r"\[((?:[^\[\]\n]|\[\w{1,8}\]){1,300}+)\]\((?:https?|file|vscode[\w-]{0,30}):(?:[^()\s]"
    r"|\([^()\s]{0,80}+\)){1,900}+\)|<a href=[^<>\n]{1,900}+>([^<>\n]{1,300}+)</a>"
)
# Rich wraps a long path at the edge of its box.
_BOXED = re.compile(r"│ ([^\s│]{1,300}+(?: in)?) *+│\n(?:[^│\n]{0,80}+│ ([^\s│][^│\n]{0,300}+)│)")
_PROCESS = re.compile(r"\[rank\d+\]|pid=\d+")
_SUFFIX = r"\.(?:c|cc|cpp|cxx|cu|cuh|h|hpp|hip|m|mm|rs|inc|comp)"
_PATH = rf"(?P<path>[\w.+-]{{1,80}}{_SUFFIX})"
_FOLDERS = re.compile(r"(?:\b[A-Za-z]:)?(?:[\w.+~@/\\-]|\[user\])*[/\\]\Z")
_PLACE = re.compile(rf"(?<![\w.+-]){_PATH}\"?[:(](?P<line>\d{{1,6}})")
_EXCEPTION = re.compile(r"(?<![\w.:/-])(?:\w++\.)*+(?:[A-Z]\w*)?(?:Error|Exception)(?:\(\w++\))?(?::(?: |$).*|$)")
_OTHER_EXCEPTION = re.compile(r"(?<![\w.:/-])(?:\w++\.)++[A-Z][a-z]\w*+(?:: .*|$)|\bKeyboardInterrupt$")
_IN_CODE = re.compile(
    r"(?:\b(?:except|raise|class|import|as|Raises|catch)\b|print\(|logg\w+\.\w+\()[^:]{0,60}$|\braise [\w.]{1,80}\("
)
_CHECKED_CALL = re.compile(
    rf"in function (?P<function>\S++) at \S*?{_PATH}:(?P<line>\d{{1,6}})"
)  # below ggml's "CUDA error:"
_KERNEL = re.compile(r"=== ++at (?:0x[\da-f]++ in (?:\S+:\d+:)?)?(?P<name>.+)|Kernel Name: (?P<name2>.+)")
_PANIC_HEADING = re.compile(r"panicked at \S++")  # Rust prints the message on the next line
_HANDLED = "During handling of the above exception"

# The first that matches a line decides. `message` is what is shown, and `gist` the part of it that names the crash.
_WORDINGS: tuple[tuple[Kind, str], ...] = (
    ("assertion", r"(?P<message>\b[A-Z_]{0,20}ASSERT\w{0,10} ?\((?P<gist>.+?)\) failed)"),
    ("assertion", r"(?P<message>\b[A-Z_]{1,20}ASSERT: \S+:\d+: (?P<gist>.+))"),
    (
        "assertion",
        r"(?::\d+: (?P<function>.+?): (?:block: .{0,60})?(?:Device-side )?)?"
        r"(?P<message>[Aa]ssertion [`'\"](?P<gist>.+?)[`'\"] failed)",
    ),
    (
        "assertion",
        r"(?P<message>(?:Assertion|Check) failed: (?P<gist>.+?)(?: \(\S+ vs\. .*|, f(?:ile|unction) .*|$))",
    ),
    ("assertion", rf"(?:\bF\d{{4}} |[: ]F ).{{0,160}}?{_PATH}:\d++\] (?P<message>.+)"),  # glog's fatal level
    ("assertion", rf"{_SUFFIX}:\d++: (?P<message>fatal error)$"),
    ("assertion", r"(?P<message>panicked at .+)"),
    ("build", r"\.\w{1,4}(?::\d++:\d++|\(\d++(?:,\d++)?\)) ?: (?P<message>(?:fatal )?error\b.*:.+)"),
    ("build", r"(?P<message>undefined reference to .+)"),
    ("error", r"what\(\): ++(?P<message>.+)"),
    (
        "error",
        r"(?P<message>\b(?:CUDA|Cuda|ROCm|HIP|MUSA|SYCL|CANN|cuBLAS|NCCL) (?:error|failure)"
        r"(?: \d+ at \S+)?:? ['\w].+)",
    ),
    ("error", r"(?P<message>Memory access fault by GPU.*|Invalid __(?:global|shared|local)__ \w+.*)"),
    ("error", r"(?P<message>(?:LLVM ERROR|panic|error loading model): .+|HSA_STATUS_ERROR\w*+: .+)"),
    (
        "signal",
        r"(?P<message>Fatal Python error: .+|AddressSanitizer: [\w-]+|\bSIG(?:SEGV|ABRT|BUS|ILL|FPE)\b"
        r"|[Ss]egmentation fault|Bus error|Illegal instruction|Floating point exception|Aborted +\(core dumped\))",
    ),
)
# Each of them holds one of these.
_MAY_STATE = re.compile(
    r"ASSERT|failed|F\d{4} |F |error|panic|undefined ref|what\(\)|failure|fault|Invalid __|ERROR|Sanitizer|SIG"
    r"|Illegal in|Floating point|Aborted"
)
_STATEMENTS = tuple((kind, re.compile(pattern)) for kind, pattern in _WORDINGS)


@dataclass
class Sighting:
    kind: Kind
    message: str
    gist: str
    row: int  # the line of the text
    place: Call | None = None  # the file or function that the message itself names
    frames: list[Call] = field(default_factory=list)  # innermost first
    handled: bool = False  # the program caught it, and went on


def sightings(text: str) -> Iterator[Sighting]:
    """In order. A sighting's backtrace follows it, so each is complete only once the next has been yielded."""
    scanner = _Scanner()
    for row, line in enumerate(_lines(text)):
        if found := scanner.read(row, line):
            yield found


def _lines(text: str) -> Iterator[str]:
    if "](" in text or "<a href" in text:
        text = _LINK.sub(lambda link: link[1] or link[2], text)
    if "│" in text:
        text = _BOXED.sub(_unwrapped, text)
    for line in text.split("\n"):
        flattened = len(line) > LINE_CHARS or "\\n  File " in line
        for piece in _FLATTENED.split(line) if flattened else (line,):
            yield piece[:LINE_CHARS].rstrip(" |`*")
            if len(piece) > LINE_CHARS:  # threads that abort together print their places first, and the message last
                yield piece[-LINE_CHARS:]


def _unwrapped(rows: re.Match[str]) -> str:
    above, below = rows.groups()
    gap = " " if above.endswith(" in") or below.startswith("in ") else ""
    joined = f"│ {above}{gap}{below}│"
    return joined if python_frame(joined) else rows[0]


class _Scanner:
    def __init__(self) -> None:
        self._tracebacks: dict[str, list[Call]] = {}  # by process, since their lines interleave; outermost first
        self._frame_row = -REACH
        self._last: Sighting | None = None
        self._last_row = 0  # of that sighting, or of its latest frame
        self._ignoring = False

    def read(self, row: int, line: str) -> Sighting | None:
        below_frame = row == self._frame_row + 1
        if row > self._frame_row + REACH:
            self._tracebacks.clear()
        if self._last and self._last.row == row - 1 and _PANIC_HEADING.fullmatch(self._last.message):
            self._last.message = self._last.gist = line.strip()[:MESSAGE_CHARS] or self._last.message
            return None
        if not (self._tracebacks or _WORTH_A_LOOK.find_matches_as_indexes(f"\n{line}")):
            return None
        process = found[0] if (found := _PROCESS.search(line)) else ""
        if frame := python_frame(line):
            self._add_python_frame(row, line, process, frame)
        elif "Traceback (most recent call last)" in line:
            self._tracebacks.pop(process, None)
        elif "Exception ignored " in line:
            self._ignoring = True
        elif _HANDLED in line and self._last:
            self._last.handled = self._last.message.startswith(("KeyError", "AttributeError"))
        elif not self._continues_last(row, line):
            frames = self._tracebacks.get(process, [])
            if frames and (marked := with_marked_line(frames[-1], line)):
                frames[-1] = marked
                return None
            if sighting := _exception(row, line, frames, below_frame):
                sighting.handled, self._ignoring = self._ignoring, False
                self._tracebacks.pop(process, None)
            elif frames and below_frame:
                frames[-1] = frames[-1]._replace(statement=line)
            else:
                sighting = _statement(row, line)
            return self._note(sighting) if sighting else None
        return None

    def _note(self, sighting: Sighting) -> Sighting | None:
        if sighting.kind == "signal" and self._last and self._last.kind == "assertion":
            return None  # the abort that the assertion called; the backtrace is the assertion's
        self._last, self._last_row = sighting, sighting.row
        return sighting

    def _add_python_frame(self, row: int, line: str, process: str, frame: Call) -> None:
        last = self._last
        if last and last.kind == "signal" and ", in " not in line and row - self._last_row < REACH:
            last.frames.append(frame)  # faulthandler prints the innermost first, and no comma
            self._last_row = row
            return
        frames = self._tracebacks.setdefault(process, [])
        frames.append(frame)
        del frames[:-MOST_FRAMES]
        self._frame_row = row

    def _continues_last(self, row: int, line: str) -> bool:
        last = self._last
        if not last or row - self._last_row > REACH:
            return False
        if call := _CHECKED_CALL.search(line):
            last.place = last.place or located(_whole_path(call), call["function"], call["line"])
        elif kernel := _KERNEL.search(line):
            last.place = last.place or located("", kernel["name"] or kernel["name2"])
        elif frame := native_frame(line):
            if last.kind != "exception" and len(last.frames) < MOST_FRAMES:
                last.frames.append(frame)
        else:
            return False
        self._last_row = row
        return True


def _exception(row: int, line: str, frames: list[Call], below_frame: bool) -> Sighting | None:
    found = _EXCEPTION.search(line) if "Error" in line or "Exception" in line else None
    found = found or (_OTHER_EXCEPTION.search(line) if frames and not below_frame else None)
    if not found or _IN_CODE.search(line[: found.start()]):
        return None
    message = found[0][:MESSAGE_CHARS].strip()
    if message.startswith("Error") or (not frames and ": " not in message):  # a word of prose, or a heading
        return None
    name, _, said = message.partition(":")
    return Sighting("exception", message, f"{name.rpartition('.')[2]}:{said}", row, frames=frames[::-1])


def _statement(row: int, line: str) -> Sighting | None:
    if not _MAY_STATE.search(line):
        return None
    for kind, pattern in _STATEMENTS:
        if found := pattern.search(line):
            parts = found.groupdict()
            message = parts["message"][:MESSAGE_CHARS].strip()
            sighting = Sighting(kind, message, (parts.get("gist") or message)[:MESSAGE_CHARS], row)
            if kind != "signal" and (place := _PLACE.search(line)):
                sighting.place = located(_whole_path(place), parts.get("function") or "", place["line"])
            return sighting
    return None


def _whole_path(found: re.Match[str]) -> str:
    folders = _FOLDERS.search(found.string[: found.start("path")].rpartition(" ")[2])
    return (folders[0] if folders else "") + found["path"]
