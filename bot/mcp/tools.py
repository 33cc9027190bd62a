"""The read-only tools. A client's model reads their docstrings. Each blocks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from bot.mcp import results
from bot.mcp.reach import NO_REPORT, Mistake, Reach
from bot.triage import meanings
from bot.triage.findings.pins import packages_for
from bot.triage.library import Library
from bot.triage.lookups import releases, source, threads
from bot.triage.lookups.found import Found
from bot.triage.pipeline import triage
from indexer.cases import Query
from indexer.features.embedding import DEFAULT_MODEL, load_embedder
from indexer.features.reports import read_clipped
from indexer.search.fixes import FixSearch, is_short
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue

Short = Annotated[str, Field(max_length=500)]
Repository = Annotated[Short, Field(description="OWNER/REPO. Needed only where several projects are served.")]
Version = Annotated[Short, Field(description="A release, tag or commit. By default the newest commit.")]

_CASES = 5
_LEAST_SCORE = 0.03  # a person skims past the cases below this, but an agent pays for each
_NAMES = 12  # of projects or releases, in a refusal


@dataclass(frozen=True)
class Tools:
    reach: Reach

    def offered(self) -> list[Callable[..., str]]:
        in_source: list[Callable[..., str]] = [self.grep, self.read, self.log, self.show]
        return [self.diagnose, self.search, self.recommend, self.thread, self.package, *in_source]

    def diagnose(
        self,
        report: Annotated[str, Field(description="The whole error or log, unedited, and the GPU and versions.")],
        repository: Repository = "",
    ) -> str:
        """Start here when a GPU program fails (CUDA, ROCm, cuDNN, NCCL, PyTorch, TensorFlow, JAX).
        Gives the facts read, what the compatibility tables say, candidate causes with steps, and similar threads.
        The output of `nvidia-smi` and `pip list`, and the command that was run, make it surer."""
        thread = Thread(title="", body=_given(report, "report"))
        return results.diagnosis(triage(thread, index=self.reach.index(), options=self.reach.options(repository)))

    def search(self, query: str) -> str:
        """Known fixes, earlier threads and the project's docs for a few words or an error.
        A known fix's id gives all of its steps."""
        text, reach = _given(query, "query").strip(), self.reach
        if fix := (reach.catalogue or Catalogue.builtin()).get(text):
            return results.known_fix(fix, reach.settings.public_url)
        # Few reports print an error's number, so a number is searched as the first error that it can mean.
        words = next((error.code for error in meanings.numbered(text)), text)
        title, body = (words, "") if is_short(words) else ("", words)
        report = read_clipped(title, body, None)
        fixes = FixSearch.builtin(load_embedder(reach.settings.model or DEFAULT_MODEL)).search(report)
        matches = reach.library().search(Query(title=title, body=body, related_only=True, limit=_CASES), report=report)
        codes = {error.code for error in report.errors}
        close = [one for one in matches if one.score >= _LEAST_SCORE or codes & {*one.case.errors}]
        return results.search(meanings.lookup(text), fixes, close, reach.settings.public_url)

    def recommend(
        self,
        gpu: Annotated[Short, Field(description="Such as RTX 4090, A100 or RX 7900 XTX.")],
        driver: Annotated[Short, Field(description="NVIDIA's driver version, such as 550.54.")] = "",
        os: Annotated[Short, Field(description="linux, windows or wsl.")] = "linux",
        python: Annotated[Short, Field(description="Such as 3.12.")] = "",
        framework: Annotated[Short, Field(description="torch, tensorflow, jax, onnxruntime or cupy.")] = "torch",
    ) -> str:
        """The newest framework builds that work on a GPU and driver, each with its install command."""
        return releases.recommend(gpu, driver, os, python, framework).text

    def thread(self, name: Annotated[Short, Field(description="Its address, or OWNER/REPO#NUMBER.")]) -> str:
        """An indexed issue or discussion with its comments, or the commit of a merged pull request."""
        library = self.reach.library()
        indexed = library.index.store.facets(library.scope).repositories if library.index else ()
        if not library.home and len(indexed) == 1:  # a bare number can mean nothing else
            library = replace(library, home=indexed[0].value)
        found = threads.thread(library, name)
        if "\n" not in found.text:  # one sentence, on why there is none
            raise Mistake(f"{found.text} Only indexed threads can be read here, and `search` finds those.")
        return results.found(found, results.THREADS)

    def package(
        self,
        name: Short,
        version: Short = "",
        symbol: Annotated[Short, Field(description="module, module:Class.method or module:function(argument).")] = "",
        repository: Repository = "",
    ) -> str:
        """A Python package's releases and requirements, or the release that added or removed a symbol.
        For well-known GPU packages and the project's requirements."""
        options = self.reach.options(repository)
        packages = packages_for(index, options.project, NO_REPORT, None) if (index := options.package_index) else None
        return releases.package(Library(packages=packages), name, version or None, symbol or None).text

    def grep(self, text: Short, path: Short = "", version: Version = "", repository: Repository = "") -> str:
        """Literal text in the project's source, at any release.
        It stops at 25 lines, so give `path`: a file, folder or glob."""
        return self._in_source(repository, source.grep, _given(text, "text"), path or None, version)

    def read(self, path: Short, line: int = 1, version: Version = "", repository: Repository = "") -> str:
        """70 lines of one of the project's files, at any release, or the names in a folder."""
        return self._in_source(repository, source.read, path, line, version)

    def log(self, path: Short = "", words: Short = "", repository: Repository = "") -> str:
        """The project's newest commits that touch a path, or whose message has these words."""
        return self._in_source(repository, source.log, path or None, words or None)

    def show(self, commit: Short, path: Short = "", repository: Repository = "") -> str:
        """A commit's message and patch, and the first release that has it."""
        return self._in_source(repository, source.show, commit, path or None)

    def _in_source(self, repository: str, look_up: Callable[..., Found], *arguments: object) -> str:
        library = self.reach.library(repository)
        if library.project is None:
            if names := [project.repository or project.name for project in self.reach.projects()]:
                raise Mistake(f"Give as `repository` one whose source is here: {', '.join(names[:_NAMES])}.")
            raise Mistake("No project's source is here. `gpu-triage mcp --project DIR` serves that of a git checkout.")
        if (found := look_up(library, *arguments)) is source.NO_VERSION:
            newest = ", ".join(release.version for release in library.project.releases[::-1][:_NAMES])
            raise Mistake(f"The project has no such version. Its newest releases: {newest or 'none'}.")
        return results.found(found, results.SOURCE)


def _given(text: str, name: str) -> str:
    if not text.strip():
        raise Mistake(f"`{name}` is empty.")
    return text
