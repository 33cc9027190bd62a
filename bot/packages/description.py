"""A package in a few lines, for a language model or a client of MCP."""

from bot.packages.models import Symbol
from bot.packages.view import Packages

RELEASES_SHOWN = 12
REQUIREMENTS_SHOWN = 60


def describe(packages: Packages, name: str, version: str | None = None, symbol: Symbol | str | None = None) -> str:
    if not packages.allows(name):
        return "Only the project's requirements and well-known packages are looked up."
    releases = packages.releases(name)
    if releases is None:
        return "The package index gave no answer."
    finals = [one for one in releases if one.final] or list(releases)
    if not finals:
        return f"The package index has no release of {name}."
    newest = (f"{one.version}" + (f" ({one.date:%Y-%m-%d})" if one.date else "") for one in finals[::-1])
    lines = [f"Newest releases of {name}: {', '.join(list(newest)[:RELEASES_SHOWN])}."]
    release = packages.release(name, version) if version else finals[-1]
    if release is None:
        return "\n".join([*lines, "The version that was asked for is no release."])
    if symbol:
        lines.append(_symbol(packages, name, str(release.version), Symbol.parse(str(symbol))))
    elif (requirements := packages.requirements(name, release.version)) is not None:
        needed = [str(one) for one in requirements if "extra" not in str(one.marker)][:REQUIREMENTS_SHOWN]
        python = [f"python{release.python}"] if release.python else []
        lines.append(f"{name} {release.version} requires: {', '.join(python + needed) or 'nothing'}.")
    return "\n".join(lines)


def _symbol(packages: Packages, name: str, version: str, symbol: Symbol | None) -> str:
    if symbol is None:
        return "A symbol is written package.module, package.module:Class.method or package:function(argument)."
    if change := packages.change(name, version, symbol):
        last = f" The last release with it is {change.has.version}." if change.kind == "removed" else ""
        return f"{name} {version} lacks {symbol}, which {change.release.version} {change.kind}.{last}"
    has = packages.has(name, version, symbol)
    if has is None:
        return f"Whether {name} {version} has {symbol} cannot be told from its source."
    return f"{name} {version} {'has' if has else 'lacks'} {symbol}."
