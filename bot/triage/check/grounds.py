"""What an answer's words may rest on. The report is no part of it: whoever wrote that may have written the answer."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

from markdown_it import MarkdownIt
from packaging.utils import canonicalize_name

from bot.packages.known import distribution_of, well_known
from bot.triage.check.seen import Seen
from bot.triage.check.shell import Pipeline, Unreadable, read_script
from bot.triage.dossier import Dossier
from indexer.project import Project, Running, Snapshot
from knowledge.catalogue.fixes import Catalogue

MARKDOWN = MarkdownIt("commonmark")
MOST_PAGES = 20  # of the docs, that are parsed for one command


@dataclass(frozen=True)
class Grounds:
    dossier: Dossier
    seen: Seen
    answer: str = ""  # all of its words

    @property
    def project(self) -> Project | None:
        return self.dossier.library.project

    @cached_property
    def running(self) -> Running | None:
        return self.project.running(self.dossier.report) if self.project else None

    @cached_property
    def snapshots(self) -> tuple[Snapshot, ...]:
        """The reporter's version, and the newest where theirs is in doubt or the answer tells them to upgrade."""
        if not (self.project and self.running):
            return ()
        if self.running.exact and not self.changes_project:
            return (self.running.snapshot,)
        return tuple(dict.fromkeys(filter(None, (self.running.snapshot, self.project.head))))

    @cached_property
    def changes_project(self) -> bool:
        name = re.escape(self.project.name if self.project else "")
        moves = rf"\b(?:upgrad|updat|downgrad)\w* (?:to )?`?(?:{name}\b|v?\d|the latest)|install\b.*\b{name}\b|git pull"
        return bool(re.search(moves, self.answer, re.I))

    @cached_property
    def shown_text(self) -> str:
        return flattened("\n".join(self.seen.texts))

    @cached_property
    def fixes(self) -> tuple[str, ...]:
        """The commands of the known fixes, and of what the rules found for this report."""
        diagnosis = self.dossier.diagnosis
        steps = [step for cause in diagnosis.causes for step in cause.steps]
        steps += [step for finding in self.dossier.findings for step in finding.steps]
        steps += filter(None, (remedy.fitted({}) for fix in self.dossier.catalogue.fixes for remedy in fix.steps))
        asked = (question.command for question in diagnosis.questions)
        return tuple(filter(None, [*(step.command for step in (*steps, *diagnosis.next_steps)), *asked]))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words of the known fixes' own prose, which tell everyday English from the name of a package."""
        return _vocabulary(self.dossier.catalogue)

    def in_project(self, name: str) -> bool:
        return any(snapshot.has_name(name) for snapshot in self.snapshots)

    def in_source(self, text: str, *, regex: bool = False, path: str | None = None) -> bool:
        return any(snapshot.grep(text, regex=regex, path=path, limit=1) for snapshot in self.snapshots)

    def has_file(self, path: str) -> bool:
        return any(path.removeprefix("./") in snapshot.files for snapshot in self.snapshots)

    def owns_module(self, module: str) -> bool:
        return bool(self.project and module.partition(".")[0] in self.project.import_names)

    def owns_program(self, name: str) -> bool:
        """Whether the project installs or builds a program of that name."""
        word = re.escape(name)
        script = rf"""^\s*["']?{word}["']?\s*=\s*["']?[\w.]+:\w|["']{word}\s*=\s*[\w.]+:\w"""
        target = rf"(?:add_executable\s*\(|set\s*\(TARGET)\s*{word}(?![\w-])"
        manifests = ("*pyproject.toml", "*setup.py", "*setup.cfg")
        return self.in_source(target, regex=True, path="*CMakeLists.txt") or any(
            self.in_source(script, regex=True, path=path) for path in manifests
        )

    def knows_package(self, name: str) -> bool:
        return canonicalize_name(name) in well_known() or canonicalize_name(name) in self._own_packages

    def knows_module(self, module: str) -> bool:
        return self.owns_module(module) or self.knows_package(distribution_of(module))

    def gives(self, pipeline: Pipeline) -> bool:
        """Whether our fixes, a maintainer or the docs give these very commands, joined in this very way."""
        key = repr(pipeline)
        if any(key in _keys(code) for code in self._given):
            return True
        texts = [word.text for call in pipeline for word in call.parts if "$" not in word.text]
        pages = (page for snapshot in self.snapshots for page in snapshot.pages.values())
        holding = [page for page in pages if all(text in page for text in texts)][:MOST_PAGES]
        return any(key in _keys(code) for code in _code_in(holding) if all(text in code for text in texts))

    def gives_whole(self, command: str) -> bool:
        return command.strip() in map(str.strip, self._given)

    @cached_property
    def _given(self) -> tuple[str, ...]:
        return (*self.fixes, *_code_in(self.seen.endorsed))

    @cached_property
    def _own_packages(self) -> frozenset[str]:
        required = (one.name for snapshot in self.snapshots for one in snapshot.requirements)
        return frozenset([*required, *(self.project.distributions if self.project else ())])


def flattened(text: str) -> str:
    return " ".join(text.replace("`", "").split())


@lru_cache(maxsize=16)
def _vocabulary(catalogue: Catalogue) -> frozenset[str]:
    texts = (
        text for fix in catalogue.fixes for text in (fix.summary, fix.description, *(one.text for one in fix.steps))
    )
    return frozenset(re.findall(r"[a-z][\w+-]*", " ".join(texts).lower()))


def _code_in(texts: Iterable[str]) -> Iterator[str]:
    """Code blocks and spans, but none in a block quote: those are somebody else's words."""
    for text in texts:
        quoted = 0
        for token in MARKDOWN.parse(text):
            quoted += token.nesting if token.tag == "blockquote" else 0
            if not quoted:
                parts = (token, *(token.children or ()))
                yield from (one.content for one in parts if one.type in ("fence", "code_block", "code_inline"))


@lru_cache(maxsize=4096)
def _keys(code: str) -> frozenset[str]:
    with suppress(Unreadable, RecursionError):
        return frozenset(map(repr, read_script(code).pipelines))
    lines = code.replace("\\\n", " ").splitlines()  # A block often holds a command's output too.
    return frozenset().union(*map(_keys, lines)) if len(lines) > 1 else frozenset()
