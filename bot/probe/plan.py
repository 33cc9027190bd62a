"""From a diagnosis to what a runner should try, and to what its results would mean."""

import json
import re
from collections.abc import Sequence
from typing import get_args

from bot.probe.causes import method_for, methods
from bot.probe.machines import Aspect, Machine, closest
from bot.probe.pins import COVERED, framework_pin, pin, remedy_pin, stated_pin
from bot.probe.runner import CHECK_NAME
from bot.settings.probe import ProbeSettings, Runner
from bot.triage.pipeline import Triage
from bot.triage.reply.safety import code, link
from knowledge.base import Frozen
from knowledge.catalogue.fixes import Catalogue
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.results import Cause
from knowledge.platforms import find_platform, platforms
from knowledge.platforms.builds import FRAMEWORKS, numbers
from knowledge.probe import CheckName
from knowledge.reading.packages.names import normalised

# These show what the runner is, and that it works.
BASELINE: tuple[CheckName, ...] = ("driver", "devices", "kernel")
WORKLOADS: tuple[CheckName, ...] = ("matmul", "convolution", "all-reduce")
_MEMORY_OPERATION = re.compile(r"cuStream(?:BatchMemOp|WaitValue|WriteValue)")


class NoProbe(Exception):
    """Why nothing is dispatched, in Markdown for the maintainer."""


class Plan(Frozen):
    """Stored with the probe. The runner gets only what `inputs` returns."""

    cause: str
    claim: str  # Markdown that completes "the diagnosis that ..."
    checks: tuple[CheckName, ...]
    named: str | None = None
    environments: tuple[tuple[str, ...], ...]  # the reporter's pins, and then those that should fix it
    runner: Runner
    reporter: Machine
    framework: str | None = None
    errors: tuple[str, ...] = ()  # the reporter's, canonical
    names_memory_operation: bool = False
    to_confirm: tuple[Aspect, ...]
    to_refute: tuple[Aspect, ...] | None  # None: no pass of these checks could refute it

    def inputs(self, probe_id: str) -> dict[str, str]:
        """The workflow's inputs."""
        plan = {"version": 1, "id": probe_id, **self.model_dump(include={"checks", "named", "environments"})}
        labels = list(dict.fromkeys(("self-hosted", *self.runner.labels)))
        return {"id": probe_id, "labels": json.dumps(labels), "plan": json.dumps(plan)}


def make_plan(triage: Triage, repository: str, settings: ProbeSettings, named: str | None = None) -> Plan:
    """Raises NoProbe where a run could show nothing."""
    if not settings.probe_runners:
        raise NoProbe("No GPU runner is configured.")
    if not settings.may_probe(repository):
        raise NoProbe("The operator has not opened the GPU runners to this repository.")
    scene = Scene.of(triage.report)
    if not find_platform(scene.facts.get("platform")):
        makers = " or ".join(platform.title for platform in platforms())
        raise NoProbe(f"No runner is suitable: this report is not from the GPU software of {makers}.")
    suspected = [cause for cause in triage.diagnosis.causes if cause.signs]
    cause = _named_cause(named) if named else _testable_cause(suspected, settings.public_url)
    to_refute = get_args(Aspect) if named else _refuted_when(cause, scene)
    method = method_for(cause.id)
    further = (check for error in scene.errors for check in method.checks_by_error.get(error, ()))
    cause = cause.model_copy(update={"checks": (*cause.checks, *further)})
    reporter, theirs = Machine.of_reporter(scene), framework_pin(scene)
    if named:
        environments = _project_environments(triage, repository, settings.probe_package(repository), theirs)
    else:
        environments = _framework_environments(cause, scene, theirs)
    checks = {*BASELINE, *cause.checks, *(["frameworks"] if any(environments) else [])}
    to_confirm = ("build",) if named else method.to_confirm
    return Plan(
        cause=cause.id,
        claim=cause.summary,
        checks=tuple(name for name in get_args(CheckName) if name in checks),
        named=named,
        environments=environments,
        runner=closest(reporter, _suitable(settings.probe_runners, cause, reporter), to_confirm),
        reporter=reporter,
        framework=scene.facts["framework"] if theirs in environments[0] else None,
        errors=tuple(scene.errors),
        names_memory_operation=bool(_MEMORY_OPERATION.search(triage.report.text)),
        to_confirm=to_confirm,
        to_refute=to_refute,
    )


def _named_cause(name: str) -> Cause:
    if not re.fullmatch(CHECK_NAME, name):
        raise NoProbe(f"{code(name[:80])} is no check's name: use lower-case letters, digits, `-` and `_`.")
    summary = f"the project itself fails, in the way that the check `{name}` tests"
    return Cause(id=methods().named_check, confidence="possible", fix=name, summary=summary, checks=("matmul",))


def _testable_cause(causes: Sequence[Cause], public_url: str | None) -> Cause:
    if cause := next((cause for cause in causes if cause.checks and not cause.local), None):
        return cause
    if any(cause.local for cause in causes):
        served = link("this script", f"{(public_url or '').rstrip('/')}/probe.py")
        raise NoProbe(
            "The suspected cause lies in the reporter's own machine, which a runner cannot test. The reporter can run "
            f"{served if public_url else 'the script from `gpu-triage probe --script`'} there, and paste its output."
        )
    reason = "No generic check can test the suspected cause." if causes else "There is no diagnosis to test yet."
    raise NoProbe(f"{reason} To run one of the project's own checks, add its name to the command.")


def _framework_environments(cause: Cause, scene: Scene, theirs: str | None) -> tuple[tuple[str, ...], ...]:
    if theirs and set(cause.checks) & {"frameworks", *WORKLOADS}:
        remedy = remedy_pin(scene)
        return ((theirs,), (remedy,)) if remedy and remedy != theirs else ((theirs,),)
    if "stream-memops" in cause.checks or not set(cause.checks) & {"frameworks", *WORKLOADS}:
        return ((),)
    raise NoProbe("The report names no released version of PyTorch, TensorFlow or JAX that a runner could install.")


def _project_environments(
    triage: Triage, repository: str, package: str | None, framework: str | None
) -> tuple[tuple[str, ...], ...]:
    if not package:
        raise NoProbe(
            "A named check needs this project's package, which the operator sets in `GPU_TRIAGE_PROBE_PROJECTS`."
        )
    details = triage.report.details
    stated = [fact for name, fact in triage.report.packages.items() if name == normalised(package)]
    stated += [facts[0] for name, facts in triage.report.environment.items() if name == package]
    fact = next(iter([*stated, *details.get("project_version", ())]), None)
    theirs = stated_pin(package, fact) if fact else None
    if not (fact and theirs):
        raise NoProbe(f"The report names no released version of `{package}` that a runner could install.")
    own = (framework or theirs,) if package in FRAMEWORKS else tuple(filter(None, (theirs, framework)))
    for match in triage.similar:
        ours = match.case.repository.lower() == repository.lower()
        release = (match.case.resolution.release or "").removeprefix("v") if ours and match.case.resolution else ""
        if numbers(release) > numbers(fact.value.removeprefix("v")) and (fixed := pin(package, release)):
            return own, (fixed, *own[1:])
    return (own,)


def _suitable(runners: Sequence[Runner], cause: Cause, reporter: Machine) -> list[Runner]:
    if "all-reduce" in cause.checks and not {"matmul", "convolution"} & set(cause.checks):
        needed, lack = 2, "two GPUs"
    else:  # whether a build has code for the reporter's GPU can be read without one
        readable = method_for(cause.id).kernels and reporter.target
        needed, lack = 0 if readable else 1, "a GPU"
    own = [runner for runner in runners if not runner.gpu or Machine.of_runner(runner).platform == reporter.platform]
    if found := [runner for runner in own if (runner.gpus if runner.gpu else 0) >= needed]:
        return found
    raise NoProbe(f"No runner is suitable: this test needs {lack} from {reporter.tables.title}.")


def _refuted_when(cause: Cause, scene: Scene) -> tuple[Aspect, ...] | None:
    builtin = Catalogue.builtin().get(cause.fix)
    if builtin is None or builtin.checks != cause.checks:
        return get_args(Aspect)  # a project's own entry, whose author chose these checks to decide it
    method = method_for(cause.id)
    if method.kernels and scene.facts.get("kernels") in COVERED:
        return None  # the framework was never in doubt, and the runner does not have the extension that is
    return method.to_refute
