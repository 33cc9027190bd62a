"""The values given to names such as HF_TOKEN, "password" and --api-key."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from ahocorasick_rs import AhoCorasick

_COLOURS = r"(?:[\x1b\ufffd]\[[0-9;]{0,20}m){0,3}"
_SPACE = rf"{_COLOURS}[ \t\xa0]{{0,40}}+{_COLOURS}"
_NAME_STARTS = AhoCorasick(
    [
        *("pass", "pw", "pat", "密码", "パスワード", "api", "access", "secret", "private", "account", "auth"),
        *("license", "master", "wandb", "hf", "key", "token", "credential", "ngrok", "sessionid"),
    ]
)
_NAME = re.compile(
    r"pass(?:words?|wd(?<!/passwd)|phrase|code|(?<![a-z]pass))|pw(?<![a-z$]pw)d?|pat(?<=_pat)|密码|パスワード"
    r"|(?:api|access|secret|private|account|auth|license|master|wandb|hf)[_ -]?keys?"
    r"|keys?|token|secrets?|credentials?|auth(?<![b-z]auth)|ngrok|sessionid"
)
_SETS_VARIABLE = re.compile(r"(?:^|\n| {2})(?:env|setx|setenv) \w{1,36}\Z")
_ASSIGNS = re.compile(
    r"[\"']?\n[ \t]{0,40}+value: |(?P<call>\((?=[\"']))"  # Kubernetes, and set_token("...")
    rf"|(?:\\?[\"'`”’]\]?|\*\*)?{_SPACE}(?:(?:: str =|[:=：])(?!=)|(?P<prose>is ))(?:\*\* )?{_SPACE}\\?"
)
_FLAG = re.compile(r"(?<!-)--(?:[a-z][\w-]*)?\Z")
_FLAG_GAP = re.compile(r"(?:[ \xa0]++|[\"'], ?)(?!-)")
_QUOTED = re.compile(r"""["“]([^"”\n]{1,300}+)["”]|['‘]([^'’\n]{1,300}+)['’]""")
_BARE_PASSWORD = re.compile(r"""["'`“‘]?([^\s"'`“”‘’\x1b]*[^\s"'`“”‘’\x1b,;)\]}\\])""")
_BARE_KEY = re.compile(r"""["'`“‘]?([^\s"'`“”‘’\x1b,;&)\]}\\]++)""")
_MODEL_TOKEN = re.compile(
    r"(?:eos|bos|pad|unk|sep|cls|mask|oov|stop|start|end|next|image|special|per|decoded|num)[_ -]\Z"
)
_NO_SECRET = re.compile(
    r"\$(?:[{(]|[a-z_]+\Z)|<.*>\Z|[{\[(*]|%\w+%|~?/\w+/|~/|\d+\.\d+(?:\Z|\.\d)|pyfunc_|(?:self|args|os)\.|[a-z_][\w.]*[(\[]"
    r"|(?:none|null|true|false|str|string|empty|required|incorrect|not)\W*\Z"
)
_ITEM = re.compile(r"""[\[(,] {0,4}+(?:"([^"\n]{1,300}+)"|'([^'\n]{1,300}+)')""")
_WRAPPER = re.compile(r"secret\w{0,8}(?=\()|(?=[\[(])")
_NEXT_WORD = re.compile(r"[ ,](?=[a-z_-]{0,40}\d)(?!-)([\w-]{8,300}+)(?![^\s,\"'`])")


class _Needs(Enum):
    """What a value must be like for a name to make it a secret."""

    ANYTHING = auto()
    MIXED = auto()  # in logs of language models a "token" is mostly a word or a number
    LONG = auto()  # most things called a key are a dictionary's


def find(text: str, lower: str) -> Iterator[tuple[int, int]]:
    position = 0
    whole = lower.encode(errors="replace").decode()  # the automaton refuses a lone surrogate
    for at in sorted(start for _, start, _ in _NAME_STARTS.find_matches_as_indexes(whole, overlapping=True)):
        if at < position or not (name := _NAME.match(lower, at)):
            continue
        position = name.end()
        if lower[position : position + 1].isalpha() and lower[position].isascii():
            continue
        before = lower[max(0, name.start() - 40) : name.start()]
        is_flag = bool(_FLAG.search(before))
        spaced = is_flag or _SETS_VARIABLE.search(before)
        gap = _ASSIGNS.match(lower, position) or (spaced and _FLAG_GAP.match(lower, position))
        if not gap or _MODEL_TOKEN.search(before):
            continue
        needs = _needs(name[0], before, is_flag=is_flag, is_variable=text[name.start() : name.end()].isupper())
        if gap.lastgroup and needs is _Needs.ANYTHING:
            needs = _Needs.MIXED
        for start, position in _values(lower, gap.end(), name[0], is_flag=is_flag):
            if _is_secret(lower[start:position], needs):
                yield start, position


def _needs(name: str, before: str, *, is_flag: bool, is_variable: bool) -> _Needs:
    is_suffix = before.endswith("_")
    if name in ("key", "keys"):
        return _Needs.ANYTHING if is_variable and is_suffix else _Needs.LONG
    if name in ("ngrok", "sessionid", "pwd", "pw", "pass", "auth", "token") and not (is_flag or is_suffix):
        return _Needs.MIXED
    return _Needs.MIXED if name in ("ngrok", "pass") and not is_variable else _Needs.ANYTHING


def _values(lower: str, position: int, name: str, *, is_flag: bool) -> Iterator[tuple[int, int]]:
    """One value, or each of a list."""
    if (wrapper := _WRAPPER.match(lower, position)) and _ITEM.match(lower, wrapper.end()):
        position = wrapper.end()
        while item := _ITEM.match(lower, position):
            position = item.end()
            yield item.span(item.lastindex or 0)
        return
    bare = _BARE_PASSWORD if name.startswith(("pass", "pw", "auth", "密码", "パスワード")) else _BARE_KEY
    value = _QUOTED.match(lower, position) or bare.match(lower, position)
    if lower.startswith("[redacted]", position):  # what follows it was judged when it was redacted
        return
    while value:
        yield value.span(value.lastindex or 0)
        value = _NEXT_WORD.match(lower, value.end()) if is_flag and "key" in name else None


def _is_secret(value: str, needs: _Needs) -> bool:
    if _NO_SECRET.match(value):
        return False
    if needs is _Needs.ANYTHING:
        return len(value) >= 4
    if needs is _Needs.LONG and not re.search(r"(?=[a-z]{0,40}\d)[a-z\d]{20}|[\da-f]{8}(?:-[\da-f]{4}){3}", value):
        return False
    return len(value) >= 7 and bool(re.search(r"\d", value) and re.search(r"[a-z][a-z\d]", value))
