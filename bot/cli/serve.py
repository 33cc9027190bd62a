"""`gpu-triage serve`"""

import asyncio
import logging
import os
import sys
from typing import Annotated

import typer

from bot.server.logs import configure_logging
from bot.server.process import serve
from bot.settings import Settings

# After each system call the event loop waits this long for a thread that is diagnosing. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0005


def command(
    ctx: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for every one.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")] = 8080,
) -> None:
    """Serve the webhook and the knowledge base until SIGTERM or Ctrl-C.

    Example: gpu-triage serve --port 8080
    """
    configure_logging(ctx.obj)
    sys.setswitchinterval(_SWITCH_SECONDS)
    asyncio.run(_serve_and_exit(ctx.obj, host, port))


async def _serve_and_exit(settings: Settings, host: str, port: int) -> None:
    await serve(settings, host, port)
    # Python would now wait for its threads, and one that is loading the model cannot be interrupted.
    logging.shutdown()
    os._exit(0)
