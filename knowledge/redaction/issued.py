"""Secrets that show by their own form: a service's prefix, or sheer randomness."""

import re
import string
from collections.abc import Iterator
from itertools import pairwise

# Each pattern starts with a literal, which `re` finds quickly, and its last group is the secret.
_ISSUED = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(gh[pousr]_[A-Za-z0-9]{20}[\w.-]*(?<![.-]))",
        r"(github_pat_\w{20,})",
        r"(glpat-[\w-]{20,})",
        r"(hf_[A-Za-z0-9]{30,})",
        r"(sk-(?<![A-Za-ln-z0-9]sk-)(?=[\w-]{0,40}\d)(?:(?:proj|ant|or|svcacct)-[\w-]{20,}|[A-Za-z0-9]{20,}))",
        r"(A[KS]IA[A-Z0-9]{16})\b",
        r"(AIza[\w-]{35})",
        r"(ya29\.[\w-]{20,})",
        r"(xox[abeprs]-[\w-]{10,})",
        r"(nvapi-[\w-]{20,})",
        r"(npm_[A-Za-z0-9]{36,})",
        r"(pypi-AgE[\w-]{20,})",
        r"(dckr_pat_[\w-]{20,})",
        r"(wandb_v1_\w{20,})",
        r"(eyJ(?<![A-Za-ln-z0-9_-]eyJ)[\w-]{8,1000}+\.eyJ[\w-]{8,8000}+\.[\w-]*)",
        r"discord(?:app)?\.com/api/webhooks/([\w/-]{30,})",
        r"telegram\.org/bot(\d{6,12}:[\w-]{30,})",
        r"hooks\.slack\.com/services/([\w/]{20,})",
        # A key that was cut off has no END line, so the block is the run of base64 after the BEGIN line.
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"((?:(?:[\s>]|\\[rn]){0,20}+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S++"
        r"|[A-Za-z0-9+/=]++(?=(?:[\s>]|\\[rn]){0,20}+-----END)))++)",
    )
]
# The prefixes of services whose keys may be too short or too plain to look random
_PREFIX = re.compile(
    r"gsk_|xai-|pplx-|r8_|fw_|tgp_v1_|[sr]k_(?:live|test)_|whsec_|do[opr]_v1_|dapi|gl(?:rt|dt|cbt|ptt)-|glsa_|lsv2_"
    r"|tvly-|csk-|pcsk_|sk-(?:lf|kimi|admin)-|api_org_|rpa_|KGAT_|hv[sb]\.|tskey-|xapp-|SG\.|shp(?:at|ss)_|GOCSPX-"
    r"|ATATT|AKID|LTAI|AGE-SECRET-KEY-|ms-(?=[\da-f]{8}-)"
)
_LONG_WORD = re.compile(r"(?<![\w.-])(?:(?<=[\[;])\d{1,3}m)?+([\w.-]{20,}+)", re.ASCII)  # after a colour's code, if any
_CAMEL_WORD = re.compile(r"[A-Z](?=[a-z]{0,3}[aeiouy])[a-z]{2,}")
_RUN = re.compile(r"[A-Za-z\d]{20,}+", re.ASCII)
_CLASSES = str.maketrans(
    string.ascii_lowercase + string.ascii_uppercase + string.digits, "a" * 26 + "A" * 26 + "0" * 10
)
_RANDOM_CHARS = 28
_LEAST_SWITCHES = 0.42  # between small letters, capitals and digits: 0.62 a character at random, 0.3 in camel case


def find(text: str) -> Iterator[tuple[int, int]]:
    for pattern in _ISSUED:
        yield from (match.span(1) for match in pattern.finditer(text))
    for match in _LONG_WORD.finditer(text):
        word = match[1].rstrip(".")
        if not word.isalpha() and (_is_prefixed(word) or (not _is_part(text, match) and _is_random(word))):
            yield match.start(1), match.start(1) + len(word)


def _is_prefixed(word: str) -> bool:
    prefix = _PREFIX.match(word)
    return bool(prefix and re.search(r"(?=[A-Za-z]{0,40}\d)[A-Za-z\d]{12}", word[prefix.end() :]))


def _is_part(text: str, word: re.Match[str]) -> bool:
    """Of a path, an address or encoded data, where a random name is no key."""
    return text.endswith(("/", "\\", "+", "?id=", "?v="), 0, word.start()) or text.startswith(("/", "+"), word.end())


def _is_random(word: str) -> bool:
    """Hashes and the names of compiled functions and kernels are dense too, but have their own marks."""
    runs = "".join(_RUN.findall(word))
    if len(runs) < _RANDOM_CHARS or "_Z" in word or word.startswith(("_", "Cijk_")) or len(runs) < len(word) / 2:
        return False
    if re.fullmatch(r"(?:0x)?[\da-fA-F]++(?:[LR]\d+)?", runs) or len(_CAMEL_WORD.sub("", runs)) < len(runs) * 0.55:
        return False
    classes = runs.translate(_CLASSES)
    switches = sum(one != other for one, other in pairwise(classes))
    return (
        len(set(classes)) == 3 and switches >= len(runs) * _LEAST_SWITCHES and not re.search("[a-z]{9}|^N[0-9]", runs)
    )
