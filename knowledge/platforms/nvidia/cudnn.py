"""Which cuDNN a program loads, and the GPUs that cuDNN has dropped."""

from dataclasses import dataclass
from functools import cache
from itertools import chain

from knowledge.platforms.builds import dotted, release
from knowledge.report import Report
from knowledge.tables import rows

PACKAGE = "nvidia-cudnn-cu{}"


@dataclass(frozen=True)
class Limit:
    last: str  # the newest release that is known to run the GPU
    dropped: str  # the oldest that is known not to

    def excludes(self, cudnn: str | None) -> bool:
        return release(cudnn) >= release(self.dropped)


@cache
def _limits() -> dict[str, Limit]:
    return {gpu: Limit(row["last"], row["dropped"]) for row in rows("nvidia/cudnn") for gpu in row["targets"].split()}


def cudnn_limit(target: str | None) -> Limit | None:
    return _limits().get(target or "")


def stated_cudnn(report: Report, package: str | None) -> str | None:
    """The one that a log shows loaded, else pip's, else any. PyTorch lists the system's files but brings its own."""
    stated = report.environment.get("cudnn", ())
    loaded = (fact.value for fact in stated if "loaded" in fact.evidence.lower())
    from_pip = (fact.value for major in (12, 11, 13) if (fact := report.packages.get(PACKAGE.format(major))))
    others = (fact.value for fact in stated if package != "torch" or "/libcudnn" not in fact.evidence)
    return dotted(next(chain(loaded, from_pip, others), None))
