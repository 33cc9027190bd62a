"""The `gpu-triage` command. Each subcommand is the function `command` of the module with its name."""

import ast
import atexit
import gc
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

COMMANDS = (
    "diagnose",
    "recommend",
    "index",
    "prepare",
    "search",
    "export",
    "evaluate",
    "fixes",
    "serve",
    "mcp",
    "action",
    "setup",
    "check",
    "jobs",
    "probe",
    "backup",
    "restore",
)


class LazyCommands(TyperGroup):
    """Imports only the command that runs, so that `diagnose` does not wait for the server's libraries."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"bot.cli.{cmd_name}")
        gc.freeze()  # what was imported stays, so no collection need search it
        single = typer.Typer(name=cmd_name, add_completion=False, rich_markup_mode=None)
        if subcommands := getattr(module, "SUBCOMMANDS", {}):
            single.callback(no_args_is_help=True)(module.command)
        for name, function in (subcommands or {cmd_name: module.command}).items():
            single.command(name)(function)
        return typer.main.get_command(single)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, _summary(name)) for name in COMMANDS])


def _summary(name: str) -> str:
    """The first sentence of a command's help, read from its source: importing them all would take seconds."""
    module = ast.parse(Path(__file__).with_name(f"{name}.py").read_bytes())
    command = next(node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "command")
    return re.split(r"(?<=\.)\s", ast.get_docstring(command) or "")[0]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"gpu-triage {version('gpu-triage')}")
        raise typer.Exit


app = typer.Typer(
    cls=LazyCommands, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


@app.callback()
def _options(
    ctx: typer.Context,
    data: Annotated[Path | None, typer.Option(help="The data folder (or GPU_TRIAGE_DATA).", file_okay=False)] = None,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Diagnose GPU failures: CUDA, ROCm, cuDNN, cuBLAS and NCCL.

    Example: gpu-triage diagnose report.md
    """
    from bot.settings import load_settings

    ctx.obj = load_settings(data)


def main() -> None:
    # A quarter of a cold command would go on searching the imported modules for garbage, as they load and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="gpu-triage")
    except Exception as error:
        from bot.state.faults import explain, fault_behind
        from knowledge.base import UserError

        advice = (fault := fault_behind(error)) and explain(fault)
        if not advice and not isinstance(error, UserError):
            raise
        sys.exit(f"gpu-triage: {advice or error}")
