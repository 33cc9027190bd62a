"""A person's account name, in the path of their home and in the prompt of their shell."""

import re
from collections.abc import Iterator

_NAME = r"[^\W\d][\w.@+-]{0,63}+"
# Each starts with a literal, which `re` finds quickly.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"/(?:home[s\d]?|[Uu]sers|media(?<![\w.]/media))/({_NAME}|\d\w{{2,30}}+(?=/))",
        r"\\(?:[Uu]sers|USERS|home|Documents and Settings)\\{1,4}+([^\W][\w.@+~' -]{0,63}+(?=\\)|[\w.~-]{1,64}+)",
        r":/Users/([^\W][\w.' -]{0,63}+)/",
        r"/torchinductor_(\w[\w.-]{0,63}+)",
        r"/pytest-of-(\w[\w.-]{0,63}+)",
    )
]
_HOST = re.compile(r"@[\w.-]{1,64}+(?::(?:[~/][^\s$#]{0,200}+)?[$#]| [^\s\]]{1,100}+\][$#])")
_ACCOUNT = re.compile(r"(?<![\w.-])[\w.-]{1,32}\Z")
_IN_ADDRESS = re.compile(r"https?://[^\s'\"()<>\]]*\Z")
# Accounts of images and services, and what people put straight into /home
_NOBODY = re.compile(
    r"root|user|ubuntu|ec2-user|runner|jovyan|admin|administrator|public|shared|default|linuxbrew|(?:ana|mini)?conda\d?"
    r"|v?env|.*\.(?:py|sh|txt|log|json|gguf)",
    re.IGNORECASE,
)


def find(text: str) -> Iterator[tuple[int, int]]:
    for pattern in _PATTERNS:
        for match in pattern.finditer(text):
            name = match[1].rstrip(".")
            if not _NOBODY.fullmatch(name) and not _IN_ADDRESS.search(text, max(0, match.start() - 200), match.start()):
                yield match.start(1), match.start(1) + len(name)
    for host in _HOST.finditer(text):
        account = _ACCOUNT.search(text, max(0, host.start() - 32), host.start())
        if account and not _NOBODY.fullmatch(account[0]):
            yield account.span()
