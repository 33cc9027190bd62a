"""What commands share for talking to a terminal. Progress and problems go to standard error."""

import re
import sys
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rich.progress import Progress


class _StandardError:
    def print(self, message: object) -> None:
        """While a progress bar is shown, it stands in for `sys.stderr` and keeps the message above itself."""
        print(printable(str(message)), file=sys.stderr, flush=True)


stderr = _StandardError()


def progress_bar(*, ticking: bool = True) -> "Progress":
    """One that is not `ticking` has no thread, and is drawn only when it is told to."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True),
        auto_refresh=ticking,
        redirect_stdout=False,
    )


class Problems:
    """Reports bad records as they are met, so that the good ones are still handled."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, message: str) -> None:
        self.count += 1
        stderr.print(message)

    def exit_if_any(self) -> None:
        if self.count:
            raise typer.Exit(1)


def printable(text: str) -> str:
    """Other people's text without the control characters that would drive the terminal."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
