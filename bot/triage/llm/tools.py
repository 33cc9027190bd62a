"""The look-ups as a language model is offered them. Their docstrings are what it reads, so they are short."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

from bot.triage.check import Seen
from bot.triage.dossier import Dossier
from bot.triage.lookups import releases, source, threads
from bot.triage.lookups.found import Found, clip

log = logging.getLogger(__name__)


@dataclass
class Tools:
    """For one answer. It notes all that the model is shown, which is what its words are checked against."""

    dossier: Dossier
    left: int
    seen: Seen = field(default_factory=lambda: Seen(texts=[], sources={}, endorsed=[]))
    made: list[str] = field(default_factory=list)
    _turn: Lock = field(default_factory=Lock)

    def offered(self) -> list[Callable[..., str]]:
        """Only those that have something to look in."""
        library = self.dossier.library
        tools: list[Callable[..., str]] = [self.recommend]
        tools += [self.search, self.thread] if library.index else []
        tools += [self.grep, self.read, self.log, self.show] if library.project else []
        tools += [self.package] if library.packages else []
        return tools if self.left else []

    def note(self, found: Found) -> str:
        self.seen.texts.append(found.text)
        self.seen.endorsed.extend(found.endorsed)
        self.seen.sources.update({one.url: one for one in found.sources if one.url not in self.seen.sources})
        return found.text

    def search(self, query: str) -> str:
        """Earlier threads and docs."""
        return self._make(threads.search, self.dossier.library, query, besides=self.dossier.thread.html_url)

    def thread(self, number: str | int) -> str:
        """An issue or pull request, with its comments."""
        return self._make(threads.thread, self.dossier.library, str(number))

    def grep(self, text: str, path: str = "", version: str = "") -> str:
        """Literal text in the source. version: the reporter's by default, or "latest"."""
        return self._make(source.grep, self.dossier.library, text, path or None, version)

    def read(self, path: str, line: int = 1, version: str = "") -> str:
        """Up to 70 lines of a file, or a folder's names."""
        return self._make(source.read, self.dossier.library, path, line, version)

    def log(self, path: str = "", words: str = "") -> str:
        """The newest commits that touch a path, or whose message has these words."""
        return self._make(source.log, self.dossier.library, path or None, words or None)

    def show(self, commit: str, path: str = "") -> str:
        """A commit's message and patch."""
        return self._make(source.show, self.dossier.library, commit, path or None)

    def package(self, name: str, version: str = "", symbol: str = "") -> str:
        """A Python package's releases and requirements, or which releases have a symbol (module:Name)."""
        return self._make(releases.package, self.dossier.library, name, version or None, symbol or None)

    def recommend(self, gpu: str, driver: str = "", os: str = "linux", framework: str = "torch") -> str:
        """The framework builds that work on a GPU."""
        return self._make(releases.recommend, gpu, driver, os, "", framework)

    def _make(self, look_up: Callable[..., Found], *arguments: object, **more: object) -> str:
        with self._turn:
            if self.left <= 0:
                return "No look-ups are left. Call `answer`."
            self.left -= 1
            given = (json.dumps(one, ensure_ascii=False) for one in arguments if one and isinstance(one, str | int))
            self.made.append(clip(f"{look_up.__name__} {' '.join(given)}", 200))
            try:
                return self.note(look_up(*arguments, **more))
            except Exception as error:  # whatever a model asks for, and whatever is down, it can still answer
                log.warning("a look-up failed: %s: %s", look_up.__name__, type(error).__name__)
                return "That look-up failed."
