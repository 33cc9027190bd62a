"""What should I install on this GPU, and does the release that I have in mind work there?"""

from typing import Literal

from aiohttp import web

from bot.server.web.site.api.models import Name, PythonVersion
from bot.server.web.site.context import in_worker
from bot.server.web.site.forms import parse
from bot.server.web.site.rendering import render
from knowledge.base import Frozen
from knowledge.platforms import platforms
from knowledge.platforms.builds import PACKAGES
from knowledge.platforms.compatibility import Finding
from knowledge.platforms.recommend import TypedMachine, known_pythons, known_runtimes, known_versions

routes = web.RouteTableDef()


class Form(Frozen):
    gpu: Name = ""
    driver: Name = ""
    build: Name = ""  # a framework and perhaps its version in one list, "torch 2.5", as no script can link two lists
    cuda: Name = ""  # or ROCm
    python: PythonVersion = ""
    os: Literal["linux", "windows", "wsl"] = "linux"
    processor: Literal["", "x86_64", "aarch64"] = ""


@routes.get("/compatibility")
@in_worker
def compatibility(request: web.Request) -> web.Response:
    form = parse(Form, request.query)
    package, _, version = form.build.partition(" ")
    if package not in PACKAGES:
        package, version = "torch", ""
    machine = TypedMachine(
        form.gpu, driver=form.driver, os=form.os, python=form.python, framework=package, processor=form.processor
    )
    findings = machine.check(version, form.cuda) if version or form.cuda else ()
    return render(
        request,
        "compatibility.html",
        form=form,
        asked=bool(request.query),
        remark=machine.remark,
        answer=machine.recommend() if form.gpu else None,
        findings=findings,
        verdict=_verdict(findings),
        gpus=[device.name for platform in platforms() for device in platform.devices()],
        builds={name: (label, known_versions(name)) for name, label in PACKAGES.items()},
        runtimes={platform.toolkit_title: known_runtimes(platform) for platform in platforms()},
        pythons=known_pythons(),
    )


def _verdict(findings: tuple[Finding, ...]) -> str:
    """A yes needs both the GPU and what drives it to have been checked."""
    statuses, rules = {finding.status for finding in findings}, {finding.rule for finding in findings}
    if "incompatible" in statuses:
        return "incompatible"
    if statuses != {"ok"}:
        return "unknown"
    return "ok" if "kernels" in rules and rules & {"driver_fit", "rocm_fit"} else "partial"
