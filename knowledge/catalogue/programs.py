"""Which program ran, from `data/programs.toml`. The repository, the frames or a command show it; a mention does not."""

import re
from functools import cache

from knowledge.base import Strict
from knowledge.catalogue.phrases import Texts
from knowledge.catalogue.report_text import ReportText
from knowledge.report import Frame, Report
from knowledge.tables import read_toml

_STANDARD = re.compile(r"/lib/python[\d.]+/(?!\w+-packages/)")


class _Program(Strict):
    name: str
    server: bool = False
    folders: frozenset[str]
    launched: tuple[str, ...]
    called: tuple[str, ...] = ()
    printed: tuple[str, ...]

    def holds(self, frame: Frame) -> bool:
        """An environment is often named after a program, so only the path below its packages counts."""
        return not self.folders.isdisjoint(frame.file.lower().rpartition("-packages/")[2].split("/")[:-1])


@cache
def _programs() -> tuple[_Program, ...]:
    return tuple(_Program(name=name, **entry) for name, entry in read_toml("programs.toml").items())


def names() -> tuple[str, ...]:
    return tuple(program.name for program in _programs())


def program_facts(report: Report, text: ReportText) -> dict[str, str]:
    """`engine` is the one whose code failed. It is also the `program` unless other code called it.

    With `runs_engine` its settings are the reporter's own, either way, and not those of a project in between.
    """
    repository = (report.project or "").lower().rpartition("/")[2]
    frames = [frame for frame in report.frames if frame.file.endswith(".py") or frame.file.startswith("<ipython")]
    # In another project's tracker, a command in a sentence is a plan or a comparison as often as not.
    is_theirs = not repository or any(repository in one.folders for one in _programs())
    running = Texts(text.logs, text.code, *[text.prose] * is_theirs)
    if not (engine := _engine(repository, frames, text, running)):
        return {}
    elsewhere = repository and repository not in engine.folders
    # On its own tracker, another installed package above it is one that it runs in, such as a web server.
    callers = (one for one in frames[:1] if not _STANDARD.search(one.file) and not engine.holds(one))
    entered_elsewhere = any(not (repository and "-packages/" in one.file) for one in callers)
    called = elsewhere or running.find(engine.called) or entered_elsewhere
    launched = running.find(engine.launched)
    facts = {
        "engine": engine.name,
        "program": (launched or not called) and engine.name,
        "server": engine.server and "yes",
        "runs_engine": (launched or not elsewhere) and "yes",
    }
    return {name: value for name, value in facts.items() if value}


def _engine(repository: str, frames: list[Frame], text: ReportText, running: Texts) -> _Program | None:
    programs = _programs()
    shown = [one for one in programs if repository in one.folders]
    shown += [one for frame in frames for one in programs if one.holds(frame)]
    if shown or frames:  # a traceback that passes through none of them is another program's
        return next(iter(shown), None)
    logged = text.logs if repository else Texts(text.logs, text.title)
    return next((one for one in programs if running.find(one.launched) or logged.find(one.printed)), None)
