"""Which tags are releases, and what their notes say."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Self

from packaging.version import InvalidVersion, Version

from indexer.project.docs import headings
from indexer.project.git import Git
from indexer.threads import Text, Timestamp
from knowledge.base import Frozen

_TAG = re.compile(
    r"(?:(?P<series>[a-z][\w./-]{0,60}?)[-_/@])??(?:v\.?(?=\d))?(?P<version>\d+\.\d[\w.+-]*|(?<=v)\d+|b\d+)", re.I
)
_PLAIN_SERIES = ("", "release", "releases", "rel", "version")
_VERSION_IN_HEADING = re.compile(r"(?<![\w.])v?(\d+(?:\.\d+)+(?:[.-]?(?:a|b|rc|post)\d+)?)(?![\w+]|\.\d)")
_FORMAT = "%(refname:strip=2) %(objecttype) %(objectname) %(*objecttype) %(*objectname) %(creatordate:unix)"


class Notes(Frozen):
    """A release as GitHub describes it."""

    tag: str
    title: Text = ""
    body: Text = ""
    published_at: Timestamp
    url: str | None = None
    prerelease: bool = False

    @classmethod
    def from_api(cls, release: Mapping[str, Any]) -> Self | None:
        """None for a draft, which only maintainers may see."""
        if release.get("draft") or not release.get("published_at"):
            return None
        names = {"tag": release["tag_name"], "title": release.get("name"), "url": release.get("html_url")}
        return cls.model_validate({**release, **names})


@dataclass(frozen=True)
class Release:
    tag: str
    version: str  # the tag without its prefix: 0.4.2, or b3456 for a numbered build
    commit: str
    date: datetime
    prerelease: bool
    url: str | None
    order: Version = field(repr=False)
    notes: str = field(repr=False)  # GitHub's, and the tag's message


def parse_version(text: str) -> Version | None:
    """A version or a build's number, without a local part such as +cu121."""
    try:
        return Version(re.sub(r"^b(?=\d+$)", "", text.strip()[:100].partition("+")[0]))
    except InvalidVersion:
        return None


def read_releases(git: Git, name: str, notes: Iterable[Notes]) -> tuple[Release, ...]:
    """Lowest version first. Where several things are tagged in one repository, those of the project called `name`."""
    published = {each.tag: each for each in notes}
    listing = git.text("for-each-ref", f"--format={_FORMAT}%00%(contents:subject)%0a%(contents:body)%00", "refs/tags")
    parts = listing.split("\0")
    series: dict[str, list[Release]] = defaultdict(list)
    for about, message in zip(parts[::2], parts[1::2], strict=False):
        if len(fields := about.removeprefix("\n").split(" ")) != 6:
            continue
        tag, kind, target, peeled_kind, peeled, stamp = fields
        match = _TAG.fullmatch(tag)
        order = match and parse_version(match["version"])
        if not match or not order or "commit" not in (kind, peeled_kind) or not (date := time_of(stamp)):
            continue
        told = published.get(tag)
        texts = [told.title, told.body] if told else []
        prefix = (match["series"] or "").lower()
        series["" if prefix in (*_PLAIN_SERIES, name.lower()) else prefix].append(
            Release(
                tag=tag,
                version=match["version"],
                commit=peeled or target,
                date=told.published_at if told else date,
                prerelease=order.is_prerelease or bool(told and told.prerelease),
                url=told.url if told else None,
                order=order,
                notes="\n\n".join(filter(None, [*texts, message.strip() if kind == "tag" else ""])),
            )
        )
    # A stray plain tag does not outweigh a long series with a prefix.
    own = max(series, key=lambda prefix: len(series[prefix]) * (1 if prefix else 10), default="")
    return tuple(sorted(series[own], key=lambda release: (release.order, release.date)))


def time_of(stamp: str) -> datetime | None:
    """A commit may carry any date, or none."""
    return datetime.fromtimestamp(int(stamp), UTC) if stamp.isdecimal() and len(stamp) <= 11 else None


@lru_cache(maxsize=32)
def changelog_sections(text: str) -> dict[Version, tuple[int, str]]:
    """The first line and the text of each version's section. A section ends at a heading of its own rank."""
    lines = text.split("\n")
    found = list(headings(lines))
    sections: dict[Version, tuple[int, str]] = {}
    inside = 0
    for place, heading in enumerate(found):
        stated = _VERSION_IN_HEADING.search(heading.title)
        if heading.line >= inside and stated and (version := parse_version(stated[1])):
            later = (each for each in found[place + 1 :] if each.level <= heading.level or _is_version(each.title))
            inside = next((each.line for each in later), len(lines))
            sections.setdefault(version, (heading.body + 1, "\n".join(lines[heading.body : inside])))
    return sections


def _is_version(title: str) -> bool:
    return bool(_VERSION_IN_HEADING.match(re.sub(r"^\W*(?:version |release )?", "", title, flags=re.I)))
