"""`gpu-triage backup`"""

from pathlib import Path
from typing import Annotated

import typer

from bot.server.backup import back_up


def command(ctx: typer.Context, file: Annotated[Path, typer.Argument(help="The file to create.")]) -> None:
    """Copy cases, state and unfinished jobs into one file. The service may keep running.

    Example: gpu-triage backup monday.sqlite
    """
    print(f"Wrote {back_up(ctx.obj, file)} threads to {file}.")
