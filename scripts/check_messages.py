"""Checks that the messages which the known fixes quote are still in the packages that print them.

    python -m scripts.check_messages FOLDER [--download]

The exit status is 1 if a package's newest release has none of a sign's wordings, or if no release has one of them.
"""

import re
import sys
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from knowledge.catalogue.fixes import Catalogue, Fix
from knowledge.tables import read_data
from scripts.package_text import download, parser_for, releases, text_of
from scripts.verdicts import Verdict, report

# Where the messages of a `library` in messages.toml are to be found.
PRINTERS = {
    "bitsandbytes": ("bitsandbytes",),
    "cudnn": ("torch", "tensorflow"),
    "jax": ("jax",),
    "nccl": ("nvidia-nccl-cu12", "torch"),
    "sglang": ("sglang",),
    "tensorflow": ("tensorflow",),
    "torch": ("torch",),
    "triton": ("triton",),
    "vllm": ("vllm",),
    "xla": ("jax-cuda12-pjrt", "tensorflow"),
}
# Errors whose `words` hold a value that the package fills in, or that its builds on PyPI do not print.
IN_THE_SOURCE = {
    "jax-backend-failed": ("unable to initialize backend",),
    "triton-out-of-resources": ("out of resource: *hardware limit",),
    "kernel-assertion": (),
    "torch-no-hip-gpus": (),
}
CHOICE = re.compile(r"\{([^{}|]*\|[^{}]*)\}")


class Quote(NamedTuple):
    where: str
    packages: tuple[str, ...]
    wordings: tuple[str, ...]
    exact: bool = True  # each wording was taken from a release that is read here


def spellings(phrase: str) -> Iterator[str]:
    pieces = (piece.split("|") if place % 2 else [piece] for place, piece in enumerate(CHOICE.split(phrase.lower())))
    return map("".join, product(*pieces))


def sign_quotes(fixes: Iterable[Fix]) -> Iterator[Quote]:
    for fix in fixes:
        for sign in (sign for sign in fix.signs if sign.says):
            wordings = tuple(spelling for phrase in sign.says if phrase[0] != "@" for spelling in spellings(phrase))
            yield Quote(f"{fix.name}: {sign.id}", (sign.printed_by,) if sign.printed_by else (), wordings)


def error_quotes() -> Iterator[Quote]:
    """These also hold the wordings of releases long gone, and of other packages."""
    for code, entry in tomllib.loads(read_data("messages.toml")).items():
        wordings = IN_THE_SOURCE.get(code, tuple(entry["words"].split("|")))
        packages = PRINTERS.get(entry["library"], ()) if wordings else ()
        yield Quote(f"messages.toml: {code}", packages, wordings, exact=False)


def check(quotes: Sequence[Quote], folder: Path) -> Iterator[Verdict]:
    wanted: dict[str, set[str]] = defaultdict(set)
    for quote in quotes:
        for package in quote.packages:
            wanted[package].update(quote.wordings)
    # The wordings in each release, newest first.
    held = {
        package: [_held(wordings, archive) for archive in releases(folder, package).values()]
        for package, wordings in wanted.items()
    }
    for quote in (quote for quote in quotes if quote.packages):
        names = " or ".join(quote.packages)
        if lacking := [package for package in quote.packages if not held[package]]:
            yield Verdict("unchecked", f"{quote.where}: no release of {lacking[0]} is at hand")
            continue
        current = {wording for package in quote.packages for wording in held[package][0]}
        ever = {wording for package in quote.packages for release in held[package] for wording in release}
        if current.isdisjoint(quote.wordings):
            yield Verdict("stale", f"{quote.where}: the newest {names} has none of its wordings")
        for wording in quote.wordings:
            if wording in current:
                yield Verdict("ok", f'{quote.where}: "{wording}"')
            elif wording in ever:
                yield Verdict("older", f'{quote.where}: "{wording}" is only in an older {names}')
            else:
                text = f'{quote.where}: "{wording}" is in no release of {names} at hand'
                yield Verdict("stale" if quote.exact else "unchecked", text)


def _held(wordings: Iterable[str], archive: Path) -> set[str]:
    """A program puts a message together around its values, so each piece between wildcards is looked for alone."""
    text = text_of(archive).lower()
    return {wording for wording in wordings if all(piece.strip() in text for piece in re.split("[*~]", wording))}


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser_for(__doc__).parse_args(arguments)
    quotes = [*sign_quotes(Catalogue.builtin().fixes), *error_quotes()]
    if options.download:
        download(options.folder, {package for quote in quotes for package in quote.packages}, options.index)
    status = report(check(quotes, options.folder))
    unnamed = sum(not quote.packages for quote in quotes)
    print(f"Not checked: {unnamed} signs and errors that name no package, such as the drivers' and people's own words.")
    return status


if __name__ == "__main__":
    sys.exit(main())
