"""`gpu-triage mcp`"""

import asyncio
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.inputs import read_fixes
from bot.cli.pipeline import ProjectFolder, SendPrivate
from bot.mcp.probe import Probe
from bot.mcp.reach import Reach
from bot.mcp.server import build
from bot.mcp.tools import Tools
from bot.settings import Settings
from bot.state.opening import existing_index
from indexer.index import Index
from indexer.project import Project


def command(
    ctx: typer.Context,
    project: ProjectFolder = None,
    fixes: Annotated[
        Path | None, typer.Option(help="A folder of the project's own fix files.", exists=True, file_okay=False)
    ] = None,
    python: Annotated[
        Path | None,
        typer.Option(
            help="The Python whose frameworks the probe tests; by default the PATH's.", exists=True, dir_okay=False
        ),
    ] = None,
    send_private: SendPrivate = False,
) -> None:
    """Serve coding agents the Model Context Protocol on standard input and output.

    Example: gpu-triage mcp --project .
    """
    settings: Settings = ctx.obj
    opened: Index | None = None

    def index() -> Index | None:
        """An index may be made while the client stays connected."""
        nonlocal opened
        return (opened := opened or existing_index(settings))

    reach = Reach(
        settings=settings,
        index=index,
        private=send_private,
        checkout=Project.open(project) if project else None,
        catalogue=read_fixes(fixes) if fixes else None,
    )
    # Ours is the last choice, since its PyTorch is not the one that fails.
    tested = Path(python or shutil.which("python") or shutil.which("python3") or sys.executable).absolute()
    tools = Tools(reach)
    build(tools, asyncio.to_thread, Probe(tools, tested)).run()
