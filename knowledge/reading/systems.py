"""The operating system: by name, or failing that by the look of paths and file names."""

import re
from collections.abc import Iterator

from knowledge.reading.page import Mention, Page, Rule, Trust
from knowledge.reading.prose.claims import is_denied

_NAMED = Rule(
    "ubu|untu|linux|debian|centos|rhel|red hat|redhat|fedora|suse|sles|manjaro|gentoo|nixos|os|mint|rocky|win|wsl|mac",
    r"(?<![a-z\d])(?:(?P<wsl>wsl[2g]?|windows subsystem for linux)"
    r"|(?P<linux>[klx]?u[bn]unt[uo]|ubunut|ubu(?:ntu|tu|nu)|(?:arch|alma|gnu/)?linux|debian|cent ?os|rhel|red ?hat"
    r"|fedora|(?:open)?suse|sles|manjaro"
    r"|gentoo|nixos|pop!?[_ ]?os|rocky(?= \d)|mint(?= \d))"
    r"|(?P<windows>windows|win ?(?:7|8|10|11)(?!\d)|win32|win64)|(?P<macos>mac ?os ?x?|os ?x|darwin|macbook"
    r"|mac))(?![a-z])",
)
_LABEL = re.compile(
    r"(?:\bos\b|platform|system|distribution|distro|系统|環境|环境)[^:|\n]{0,70}[:|=][^:\n]{0,50}\Z|\bos\W*\Z"
)
_NOT_THE_SYSTEM = re.compile(r"(?:sliding|context|time|attention|multiple|two|the|of|all|both|new|terminal) \Z")
_IN_A_NAME = re.compile(r"(?:\.|[a-z\d][_-])\Z")
_SIGNS = {
    "windows": Rule(
        ":\\|:/|.dll|.exe|win_amd64|msc v.", r"\b[c-h]:(?:\\|/(?!/))|\w\.(?:dll|exe)\b|win_amd64|msc v\.\d"
    ),
    "linux": Rule(
        "/home/|/usr/|/opt/|/root/|.so|apt|manylinux",
        r"(?<![\w.])/(?:home|root|usr/lib|usr/local/cuda|opt/conda)\b|/dist-packages/|\w\.so\b|\bapt(?:-get)? install"
        r"|manylinux",
    ),
    "macos": Rule("/users/|.dylib|homebrew|macosx_", r"(?<![\w:])/users/|\.dylib\b|/opt/homebrew|macosx_\d"),
    "wsl": Rule("/usr/lib/wsl|microsoft-standard|-microsoft", r"/usr/lib/wsl|microsoft-standard|\d-microsoft\b"),
}
_UNNAMED_LINUX = Rule(
    "colab|.04|kaggle|arch",
    r"\b(?:os|platform|system|distribution)\b[^:\n]{0,70}+:[ *]{0,6}(?:(?:google )?colab|kaggle|arch\b|[12]\d\.04)",
)


def read(page: Page) -> Iterator[Mention]:
    for match in page.matches(_NAMED):
        if trust := _trust(page, match):
            yield Mention("os", match.lastgroup or "", *match.span(), trust)
    for match in page.matches(_UNNAMED_LINUX):
        yield Mention("os", "linux", *match.span(), Trust.PROSE)
    for system, rule in _SIGNS.items():
        for match in page.matches(rule):
            yield Mention("os", system, *match.span(), Trust.TOOL if system == "wsl" else Trust.HINT)


def _trust(page: Page, match: re.Match[str]) -> Trust | None:
    before, after = page.label(match.start()), page.after(match.end(), 12)
    if (
        page.in_path(match.start())
        or _IN_A_NAME.search(before[-2:])
        or after.startswith(("_", "-gnu", "-like", ".h", "@"))
    ):
        return Trust.HINT if match.lastgroup == "linux" else None
    # WSL outranks the system that is named beside it. "It does not run in WSL" says that it is in use.
    if match.lastgroup == "wsl" and is_denied(page.lower, *match.span()) and " run " not in before[-16:]:
        return None
    if _LABEL.search(before):
        return Trust.STATED
    if match[0] in ("windows", "mac") and (
        _NOT_THE_SYSTEM.search(before[-12:]) or after.startswith(("(", "=", " =", " addr"))
    ):
        return Trust.PROSE if page.text[match.start()] == "W" else None
    return Trust.PROSE
