"""Labelled reports: real threads joined to their labels by URL, and retold reports."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from knowledge import UserError

HERE = Path(__file__).parent
# Every thread of these that shows a sign of GPU trouble has a label, so one with none is no failure.
WHOLE_TRACKERS = (
    "sgl-project__sglang",
    "ggml-org__llama.cpp",
    "vllm-project__vllm",
    "ikawrakow__ik_llama.cpp",
    "PyTorchLightning__pytorch-lightning",
    "pytorch__pytorch",
    "ray-project__ray",
)
# Set aside: write no sign, reader or threshold from these, since the published figures rest on them.
UNREAD_TRACKERS = ("ikawrakow__ik_llama.cpp", "PyTorchLightning__pytorch-lightning", "ROCm__recent")
HALF_READ_TRACKERS = ("vllm-project__vllm", "sgl-project__sglang")  # their odd-numbered threads are set aside

# An inbox label is judged from the opening post, and a solved one from what the thread's comments showed.
Kind = Literal["inbox", "solved", "quiet", "retold"]


@dataclass(frozen=True)
class Sample:
    name: str
    kind: Kind
    tracker: str  # OWNER__REPO, or for a retold report its project's address
    title: str
    body: str
    causes: tuple[str, ...]  # those that are fair to name, likeliest first; none where there is no GPU failure
    failure: bool
    sure: bool = True
    platform: str = "nvidia"
    fix_pattern: str | None = None

    @property
    def project(self) -> str:
        """The name of the repository that it was filed in."""
        return (self.tracker if self.kind == "retold" else self.name.rsplit("/", 2)[0]).rpartition("/")[2]

    @property
    def set_aside(self) -> bool:
        return self.tracker in UNREAD_TRACKERS or (self.tracker in HALF_READ_TRACKERS and self.name[-1] in "13579")


def _rows(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") if path.suffix == ".gz" else path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def real(threads: Path) -> Iterator[Sample]:
    kinds: dict[str, Kind] = {"solved": "solved", "quiet": "quiet"}
    labels = [
        (kinds.get(path.stem, "inbox"), row)
        for path in sorted((HERE / "labels").glob("*.jsonl"))
        for row in _rows(path)
        if "failure" in row
    ]
    for tracker in sorted({row["tracker"] for _, row in labels}):
        if not (path := threads / f"{tracker}.jsonl.gz").exists():
            raise UserError(f"{path} is missing: it holds the threads that the labels of {tracker} describe.")
        texts = {thread["html_url"]: (thread["title"], thread["body"] or "") for thread in _rows(path)}
        own = [(kind, row) for kind, row in labels if row["tracker"] == tracker]
        for kind, row in own:
            facts = (row["failure"], row["sure"], row.get("platform", "nvidia"), row.get("fix_pattern"))
            yield Sample(row["url"], kind, tracker, *texts[row["url"]], tuple(row["causes"]), *facts)
        labelled = {row["url"] for kind, row in own if kind == "inbox"}
        for url in sorted(texts.keys() - labelled) if tracker in WHOLE_TRACKERS else ():
            yield Sample(url, "inbox", tracker, *texts[url], (), failure=False, sure=False)


def retold() -> Iterator[Sample]:
    for row in (row for path in sorted((HERE / "reports").glob("*.jsonl")) for row in _rows(path) if "cause" in row):
        causes = (row["cause"],) if row["cause"] else ()
        facts = (bool(causes), row.get("knowable", True), row.get("platform", "nvidia"), row.get("fix_pattern"))
        project = "/".join(row["source"].split("/")[2:5])
        yield Sample(row["id"], "retold", project, row["title"], row["body"], causes, *facts)
