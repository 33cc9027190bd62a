"""`gpu-triage restore`"""

from pathlib import Path
from typing import Annotated

import typer

from bot.server.backup import restore


def command(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.", exists=True, dir_okay=False)],
) -> None:
    """Fill a new data folder, or the empty database at GPU_TRIAGE_DATABASE_URL, from a backup.

    Example: gpu-triage --data new-data restore monday.sqlite
    """
    print(f"Restored {restore(ctx.obj, file)} threads.")
