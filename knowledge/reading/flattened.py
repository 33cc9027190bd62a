"""A log that lost its line breaks when it was pasted, given them back. Only spaces change, so quotes stay literal."""

import re

_HEADER = r"Traceback \(most recent call last\):"
_FRAME = r'File "[^"\n]{1,300}+", line \d{1,7}+(?:,? in [\w<>.]{1,100}+)?'
_EXCEPTION = r"(?:\w{1,40}+\.){0,8}+[A-Z]\w{0,60}(?:Error|Exception)(?::(?= )|$)"
# What launchers and loggers put before each line
_PREFIX = r"(?:(?:\[rank\d{1,5}\]:|\(\w{1,40} pid=\d{1,9}\)|ERROR \d\d-\d\d [\d:]{8} \S{1,60}\]) {1,12}+){0,3}+"
_FLATTENED = re.compile(rf"(?:{_HEADER}|{_FRAME}) .{{0,1000}}?(?<= )(?:{_FRAME}|{_EXCEPTION})")
_LINE_END = re.compile(rf"({_FRAME}) (?= *+\S)")
_LINE_START = re.compile(
    rf" ({_PREFIX}(?:{_HEADER}|{_FRAME}|{_EXCEPTION}|[~^]{{3,}}+|During handling of the|The above exception was))"
)
# PyTorch's hints, which follow every CUDA error on lines of their own
_HINT = re.compile(
    r" (?=(?:CUDA|HIP) kernel errors might be|For debugging consider passing|Compile with `?TORCH_USE_)(?<=[^\s:\])] )"
)
_HINT_WORDS = ("kernel errors might be", "For debugging consider", "TORCH_USE_")


def unflatten(text: str) -> str:
    if 'File "' in text and _FLATTENED.search(text):
        text = "\n".join(map(_traceback, text.split("\n")))
    return _HINT.sub("\n", text) if any(words in text for words in _HINT_WORDS) else text


def _traceback(line: str) -> str:
    if not _FLATTENED.search(line) or "\\n " in line:  # a string's escaped line breaks are still there
        return line
    return _LINE_END.sub("\\1\n", _LINE_START.sub("\n\\1", line))
