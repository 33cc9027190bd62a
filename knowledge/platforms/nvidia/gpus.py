"""NVIDIA's GPUs, and their names as people write them."""

import re
from collections.abc import Iterator
from functools import cache

from knowledge.base import Frozen
from knowledge.platforms.names import Spellings, orders, words
from knowledge.tables import rows
from knowledge.text import fold

_START = re.compile(
    r"(?<![a-wyz](?=\D))(?=[a-z1-9]|0\d)"  # where most characters fail at once
    r"(?:(?<![a-z])(?:geforce|quadro|tesla|titan|jetson|rtx|gtx?|grid|dgx|cmp|agx|orin|xavier|blackwell"
    r"|(?:pro|ada|ti|super)(?=[ _-]?\d{3})|(?<!\d)(?:[abhklmptv]|g[bhpv]|mx|ax|pg)(?=\d))|(?<=\dx)[abhlptv](?=\d)"
    r"|(?<!\d)(?:[1-59]\d[3-9]0|9[2-8]0|\d{2,3}0(?=[ _-]?(?:pro|ada|blackwell|quadro|rtx|gtx?|ti)\b))(?!\d))",
    re.ASCII,
)
_OPTIONAL_PREFIXES = ("geforce", "tesla", "quadro", "jetson", "gtx", "rtx")
_NICKNAMES = {"Titan X Maxwell": "GeForce GTX TITAN X"}


class Gpu(Frozen):
    name: str
    capability: tuple[int, int] | None  # None where one name was sold with several chips
    architecture: str
    segment: str


@cache
def all_gpus() -> tuple[Gpu, ...]:
    """Oldest architecture first."""
    return tuple(
        Gpu.model_validate(row | {"capability": row["capability"].split(".") if row["capability"] else None})
        for row in rows("nvidia/gpus")
    )


def _wordings(gpu: Gpu) -> Iterator[list[str]]:
    """The parts of each way in which people put a GPU's name."""
    parts = gpu.name.lower().removesuffix(" gpu").replace(" generation", "").split()
    yield parts
    while parts[0] in _OPTIONAL_PREFIXES and (parts[1][0].isalpha() or gpu.segment == "consumer"):
        parts = parts[1:]
        yield parts
    if (
        gpu.name.startswith(("GeForce RTX", "GeForce GTX")) and parts[0] != "titan"
    ):  # people mix the two up, or leave them out
        yield from ([brand, *parts] for brand in ("gtx", "rtx", "geforce"))
    if len(parts) == 2 and parts[0] == "pro":
        for model in ([parts[1], "blackwell"], [*parts, "blackwell"]):
            yield from (model, ["rtx", *model])
    if len(parts) == 3 and parts[2] == "ada":
        yield from (parts[1:], [f"a{parts[1]}", "ada"], ["rtx", f"a{parts[1]}", "ada"])


@cache
def _spellings() -> Spellings[Gpu]:
    wordings = [(parts, gpu) for gpu in all_gpus() for parts in _wordings(gpu)]
    by_name = {gpu.name: gpu for gpu in all_gpus()}
    known = {words(name): by_name[_NICKNAMES.get(name, name)] for name in (*by_name, *_NICKNAMES)}
    for parts, gpu in wordings:
        known.setdefault(words(" ".join(parts)), gpu)
    for parts, gpu in wordings:
        for name in orders(parts):
            known.setdefault(name, gpu)
    for name, gpu in list(known.items()):
        # From Pascal on, a laptop's GPU has its namesake's capability. People still add the M of older ones.
        if gpu.name.startswith("GeForce") and gpu.capability and gpu.capability >= (6, 0):
            known.setdefault((*name, "m"), known.get((*name, "laptop"), gpu))
    return Spellings(known, _START)


def named_gpus(lower: str) -> Iterator[tuple[int, int, Gpu]]:
    return _spellings().named(lower)


def find_gpu(text: str) -> Gpu | None:
    """The first GPU named in a short text, such as "NVIDIA GeForce RTX 3080Ti" or "a100"."""
    return next((gpu for _, _, gpu in named_gpus(fold(text))), None)
