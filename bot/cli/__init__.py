"""The `gpu-triage` command. Each subcommand is the function `command` of the module with its name."""

import atexit
import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from knowledge.base import UserError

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
        single = typer.Typer(name=cmd_name, add_completion=False, rich_markup_mode=None)
        if subcommands := getattr(module, "SUBCOMMANDS", {}):
            single.callback(no_args_is_help=True)(module.command)
        for name, function in (subcommands or {cmd_name: module.command}).items():
            single.command(name)(function)
        return typer.main.get_command(single)


app = typer.Typer(
    cls=LazyCommands, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


@app.callback()
def _options(
    ctx: typer.Context,
    data: Annotated[Path | None, typer.Option(help="The data folder (or GPU_TRIAGE_DATA).", file_okay=False)] = None,
) -> None:
    """Diagnose CUDA, cuDNN, cuBLAS and NCCL failures. Example: gpu-triage diagnose report.md"""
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

        advice = (fault := fault_behind(error)) and explain(fault)
        if not advice and not isinstance(error, UserError):
            raise
        sys.exit(f"gpu-triage: {advice or error}")
