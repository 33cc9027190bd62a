"""`gpu-triage recommend`: the builds that work on a machine."""

from typing import Annotated

import typer

from knowledge.platforms.recommend import Recommendation, RecommendedBuild, TypedMachine

MOST_OTHERS = 12


def command(
    gpu: Annotated[str, typer.Option(help='Its name, such as "RTX 4090", a100 or "RX 7900 XTX".')],
    driver: Annotated[str, typer.Option(help="NVIDIA's driver version, such as 550.54.")] = "",
    os: Annotated[str, typer.Option(help="linux, windows or wsl.")] = "linux",
    python: Annotated[str, typer.Option(help="Such as 3.12.")] = "",
    framework: Annotated[str, typer.Option(help="torch, tensorflow, jax, onnxruntime or cupy.")] = "torch",
    processor: Annotated[str, typer.Option(help="x86_64 or aarch64; by default, what the GPU is sold with.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every build that works.")] = False,
) -> None:
    """Say what to install on a GPU. Example: gpu-triage recommend --gpu "GTX 1080 Ti" --driver 470"""
    machine = TypedMachine(gpu, driver=driver, os=os, python=python, framework=framework, processor=processor)
    answer = machine.recommend()
    typer.echo(answer.model_dump_json() if as_json else "\n\n".join(_paragraphs(answer)))


def _paragraphs(answer: Recommendation) -> list[str]:
    paragraphs = [f"{answer.gpu} ({answer.target}): {answer.driver.wording}." if answer.driver.wording else None]
    paragraphs.append(answer.problem)
    if answer.builds:
        best, *others = answer.builds
        needs = f" It needs driver {best.driver} or newer." if best.driver else ""
        paragraphs += [f"Install {best.name}.{needs} {best.note or ''}".rstrip(), f"    {best.command}"]
        for environment in dict.fromkeys(build.environment for build in others):
            paragraphs.append(_others([build for build in others if build.environment == environment]))
    return [paragraph for paragraph in paragraphs if paragraph]


def _others(builds: list[RecommendedBuild]) -> str:
    """Builds that need the same override, or none."""
    listed = ", ".join(f"{build.version} ({build.variant})" for build in builds[:MOST_OTHERS])
    more = f", and {len(builds) - MOST_OTHERS} more" if len(builds) > MOST_OTHERS else ""
    works = f"These work with {builds[0].environment} set" if builds[0].environment else "These work too"
    return f"{works}: {listed}{more}. --json gives their commands."
