"""Reads published wheels without installing them: which exist, what they require, and which GPUs they have code for."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from email import message_from_bytes
from functools import cache
from statistics import median
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from pypi_simple import PyPISimple
from remotezip import RemoteZip

PLATFORM_TAGS = {"linux": r"manylinux.*_x86_64", "aarch64": r"manylinux.*_aarch64", "windows": "win_amd64"}
FATBIN = re.compile(re.escape(struct.pack("<IHH", 0xBA55ED50, 1, 16)))
FATBIN_KINDS = {1: "compute", 2: "sm"}
GFX_BUNDLE = re.compile(rb"amdgcn-amd-amdhsa--(gfx[0-9a-f]{3,4})\b")


class Wheel(NamedTuple):
    system: str
    python: int | None  # the minor version; None where one wheel serves them all
    url: str


@cache
def published(index: str, distribution: str) -> dict[str, list[Wheel]]:
    """The wheels of each final release that has not been withdrawn, oldest release first."""
    found = defaultdict(list)
    with PyPISimple(index) as client:
        files = client.get_project_page(distribution, timeout=60).packages
    for file in (file for file in files if not file.is_yanked):
        try:
            _, version, _, tags = parse_wheel_filename(file.filename)
        except InvalidWheelFilename:
            continue
        if version.is_prerelease or version.is_postrelease:
            continue
        for tag in tags:
            system = next((name for name, tail in PLATFORM_TAGS.items() if re.fullmatch(tail, tag.platform)), None)
            if system and (python := re.fullmatch(r"(?:cp|py)3(\d*)", tag.interpreter)):
                found[version].append(Wheel(system, int(python[1]) if python[1] else None, file.url))
    return {str(version): found[version] for version in sorted(found)}


def requirements(wheel: Wheel) -> list[Requirement]:
    """Only the metadata is fetched, not the whole wheel."""
    with RemoteZip(wheel.url) as archive:
        name = next(name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        return [Requirement(line) for line in message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])]


def compiled_targets(wheel: Wheel) -> list[str]:
    """The targets for which most of a wheel's kernels were compiled. This downloads its large libraries."""
    counts: Counter[str] = Counter()
    with RemoteZip(wheel.url) as archive:
        for member in archive.infolist():
            if re.search(r"\.(so[.\d]*|dll|pyd)$", member.filename) and member.file_size > 2**20:
                counts.update(targets_in(archive.read(member)))
    # A few kernels are made for one architecture alone, and do not make the library run there.
    usual = [target for target, count in counts.items() if count * 4 > median(counts.values())]
    return sorted(usual, key=lambda target: (target.startswith("compute"), len(target), target))


def targets_in(library: bytes) -> Iterator[str]:
    """The target of each piece of GPU code in a shared library: CUDA's fat binaries, and HIP's plain bundles."""
    for header in FATBIN.finditer(library):
        position = header.end() + 8
        end = min(position + struct.unpack_from("<Q", library, header.end())[0], len(library))
        while position + 32 <= end:
            kind, header_size, size, target = struct.unpack_from("<H2xIQ12xI", library, position)
            if kind not in FATBIN_KINDS or not header_size:
                break
            yield f"{FATBIN_KINDS[kind]}_{target}"
            position += header_size + size
    yield from (match[1].decode() for match in GFX_BUNDLE.finditer(library))
