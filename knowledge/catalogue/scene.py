"""A report with all that follows from it by table and arithmetic, in the form that fix files test."""

import re
from dataclasses import dataclass

from knowledge.catalogue import memory
from knowledge.catalogue.libraries import library_facts
from knowledge.catalogue.programs import program_facts
from knowledge.catalogue.report_text import ReportText
from knowledge.catalogue.traits import trait_facts
from knowledge.platforms.builds import dotted
from knowledge.platforms.compatibility import Finding
from knowledge.platforms.error_codes import canonical
from knowledge.platforms.facts import machine_facts
from knowledge.report import DetailKey, EnvironmentKey, Error, Report

VERSIONED: tuple[EnvironmentKey, ...] = (
    "driver",
    "driver_cuda",
    "cudnn",
    "nccl",
    "python",
    "torch",
    "tensorflow",
    "jax",
    "rocm",
)
NAMED: tuple[DetailKey, ...] = ("variable", "flag", "probe")
MACHINE = frozenset({"gpu", "gpu_count", "driver", "driver_cuda", "os", "platform", "cuda", "cudnn", "python"})
PARALLEL = re.compile(
    # Each choice starts with a literal, which `re` finds quickly.
    r"(?:tensor.parallel.size|pipeline.parallel.size|data.parallel.size|tp(?<!\wtp).size|pp(?<!\wpp).size"
    r"|dp(?<!\wdp).size|-[tpd]p|nproc.per.node|nnodes|world.size|nranks(?<!\wnranks))"
    r"['\"]?[ =:]{1,3}([1-9]\d{0,3})\b"
)
BROKEN = frozenset({"failed", "crashed", "timeout"})


@dataclass(frozen=True)
class Scene:
    """All that is known of a failure before any cause is weighed: the report, and the facts that follow from it."""

    report: Report
    text: ReportText
    errors: dict[str, Error]  # the current ones, by canonical code
    findings: tuple[Finding, ...]
    facts: dict[str, str]

    @classmethod
    def of(cls, report: Report) -> "Scene":
        text = ReportText.of(report)
        errors = {canonical(error.code): error for error in report.errors if text.shows(error)}
        facts = _stated(report) | trait_facts(report, text) | program_facts(report, text)
        derived, findings = machine_facts(report, facts)
        facts |= derived
        facts |= library_facts(text.whole, facts)
        if any(contrast.works and contrast.key not in MACHINE for contrast in report.contrasts):
            facts["regression"] = "yes"
        if errors:
            facts["failure"] = "yes"
        if report.crash:
            facts["crash"] = "yes"
        if ranks := _ranks(text, facts):
            facts["ranks"] = ranks
        if verdict := memory.judge(memory.read_usage(report, text.live.folded)):
            facts["memory"], facts["memory_finding"] = verdict
        if length := memory.fitting_length(text.live.folded):
            facts["fitting_length"] = length
        return cls(report, text, errors, findings, facts)

    @property
    def failing_lines(self) -> list[str]:
        """The first errors and the crash, cut short."""
        lines = [error.evidence for error in self.errors.values()][:4]
        return [line[:300] for line in lines + ([self.report.crash.message] if self.report.crash else [])]


def _ranks(text: ReportText, facts: dict[str, str]) -> str | None:
    """How many GPUs the job uses, which can be fewer than the machine has."""
    sizes = [int(size) for size in PARALLEL.findall(text.whole.folded)]
    if sizes:
        return str(max(sizes))
    return "1" if facts.get("gpu_count") == "1" and not text.live.find(("@multi-node", "@multi-gpu")) else None


def _stated(report: Report) -> dict[str, str]:
    facts: dict[str, str | None] = {key: dotted(report.first(key)) for key in VERSIONED}
    facts |= {f"{key}.{f.kind}".lower(): f.value for key in NAMED for f in reversed(report.details.get(key, ()))}
    facts = {name.replace(".--", ".").replace(".-", "."): value for name, value in facts.items()}
    facts |= {f"package.{name}": fact.value for name, fact in report.packages.items()}
    # A check that ran for several frameworks counts by its worst outcome.
    facts |= {f"probe.{f.kind}": f.value for f in report.details.get("probe", ()) if f.value in BROKEN}
    facts["os"] = report.first("os")
    facts["gpu_count"] = dotted(report.detail("gpu_count"))
    facts["project_version"] = dotted(report.detail("project_version"))
    facts |= {key: "yes" for key in report.details if key in ("container", "traceback")}
    given = {fact.value for fact in report.details.get("reproducer", ())}
    facts["reproducer"] = next((kind for kind in ("code", "command", "link") if kind in given), None)
    facts["gpu_memory"] = dotted(report.detail("gpu_memory"))
    if any(fact.kind == "cpu" for fact in report.environment.get("torch", ())[:1]):
        facts["cpu_build"] = "yes"
    return {name: value for name, value in facts.items() if value is not None}
