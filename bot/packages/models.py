"""What is asked of a package index, and what it answers."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

# "inherits": the package's own code lacks it, but a base class from another package may have it.
Presence = Literal["has", "lacks", "inherits", "unsure"]

_DOTTED = r"[A-Za-z_]\w{0,99}(?:\.[A-Za-z_]\w{0,99}){0,11}"
_SYMBOL = re.compile(rf"({_DOTTED})(?::({_DOTTED}))?(?:\((\w{{1,100}})=?\))?", re.A)


@dataclass(frozen=True)
class Release:
    version: Version
    date: datetime | None = None  # of its first file; not every index says
    yanked: bool = False
    python: str | None = None  # the versions of Python that it admits
    wheel: str | None = None  # the address of the one that is read

    @property
    def final(self) -> bool:
        """Whether pip would choose it unasked."""
        return not (self.yanked or self.version.is_prerelease)

    def runs_on(self, python: str | None) -> bool:
        try:
            return python is None or SpecifierSet(self.python or "").contains(python, prereleases=True)
        except InvalidSpecifier:  # pip ignores it too
            return True


@dataclass(frozen=True)
class Symbol:
    """A module, a name in it, an attribute of that, or a keyword argument of what they lead to."""

    module: str
    names: tuple[str, ...] = ()
    argument: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Reads `package.module`, `package.module:Class.method` or `package:function(argument)`."""
        found = _SYMBOL.fullmatch(text.strip())
        return cls(found[1], tuple(found[2].split(".")) if found[2] else (), found[3]) if found else None

    def __str__(self) -> str:
        names = f":{'.'.join(self.names)}" if self.names else ""
        return self.module + names + (f"({self.argument})" if self.argument else "")


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "removed"]
    release: Release  # the first with the symbol, or the first without it
    has: Release  # the first with it, or the last
