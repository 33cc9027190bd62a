"""What a project costs: its first reading against indexing threads, an update, and a warm diagnosis.

.venv/bin/python -m benchmarks.project [--files N] [--threads N] [THREAD_FILE...]
"""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.corpus import sample
from benchmarks.indexing import timed
from bot.triage.options import Options
from bot.triage.pipeline import triage
from indexer.cores import mapper_for
from indexer.index import Index
from indexer.passages import index_docs
from indexer.project import Projects
from indexer.storage.database import open_database
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue

NAME = "example/project"
RELEASES = 40
COMMITS_A_RELEASE = 25
PAGES = 0.1  # of the files, with four sections each
DIAGNOSES = 200
FORM = "name: Bug\nbody:\n- {type: textarea, attributes: {label: Relevant log output}}"


class Repository:
    """Generated source of about 6 kB a file, docs, and a history of releases."""

    def __init__(self, folder: Path, files: int) -> None:
        self.folder = folder
        self._chance = random.Random(0)
        self._words = [w for fix in Catalogue.builtin().fixes for w in fix.description.lower().split() if w.isalpha()]
        self._commits = 0
        self.pages = [f"docs/part{number % 20}/page{number}.md" for number in range(int(files * PAGES))]
        self.sources = [f"project/part{number % 90}/module{number}.py" for number in range(files - len(self.pages))]
        fixed = {
            "pyproject.toml": '[project]\nname = "project"\ndependencies = ["torch>=2", "transformers<5"]',
            "project/__init__.py": "",
            ".github/ISSUE_TEMPLATE/bug.yml": FORM,
        }
        stream = [self._commit(fixed | self._written(self.pages + self.sources))]
        for release in range(RELEASES):
            stream += [
                self._commit(self._written(self._chance.sample(self.sources, 3))) for _ in range(COMMITS_A_RELEASE)
            ]
            notes = "".join(f"- Fix {self._prose(12)}\n" for _ in range(COMMITS_A_RELEASE))
            stream.append(f"tag v1.{release}.0\nfrom refs/heads/main\ntagger {self._person()}\n{_data(notes)}")
        subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", folder], check=True)
        self._import("".join(stream))

    def change(self, pages: int, sources: int) -> None:
        self._import(
            self._commit(self._written(self.pages[:pages] + self.sources[:sources]), "from refs/heads/main^0\n")
        )

    def _import(self, stream: str) -> None:
        subprocess.run(["git", "fast-import", "--quiet"], cwd=self.folder, input=stream.encode(), check=True)

    def _commit(self, files: dict[str, str], parent: str = "") -> str:
        self._commits += 1
        changes = "".join(f"M 100644 inline {path}\n{_data(text)}" for path, text in files.items())
        return f"commit refs/heads/main\ncommitter {self._person()}\n{_data(self._prose(10))}{parent}{changes}"

    def _person(self) -> str:
        return f"Example <example@example.com> {1_700_000_000 + 3600 * self._commits} +0000"

    def _written(self, paths: Sequence[str]) -> dict[str, str]:
        return {path: self._page() if path.endswith(".md") else self._source() for path in paths}

    def _page(self) -> str:
        return "".join(f"## {self._prose(4)}\n\n{self._prose(self._chance.randrange(30, 200))}\n\n" for _ in range(4))

    def _source(self) -> str:
        return "".join(f"def {self._prose(2, '_')}():\n    return '{self._prose(12)}'\n\n" for _ in range(60))

    def _prose(self, words: int, gap: str = " ") -> str:
        return gap.join(self._chance.choices(self._words, k=words))


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def diagnose(threads: Sequence[Thread], index: Index, options: Options) -> None:
    for thread in threads:
        triage(thread, index=index, options=options)


def show(name: str, ours: tuple[float, float], other: tuple[float, float], target: str) -> None:
    print(
        f"{name}: {ours[0]:.2f} s / {other[0]:.2f} s = {ours[0] / other[0]:.3f} by the clock, "
        f"{ours[1] / other[1]:.3f} by CPU time ({target})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("thread_files", nargs="*", type=Path)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--threads", type=int, default=2000)
    arguments = parser.parse_args()
    threads = sample(arguments.thread_files, arguments.threads)
    # Each states a version, so that later notes and commits are searched for its error.
    reports = [
        thread.model_copy(
            update={
                "number": None,
                "html_url": None,
                "body": f"project==1.{RELEASES - 1 - place % 8}.0\n\n{thread.body}",
            }
        )
        for place, thread in enumerate(threads[:DIAGNOSES])
    ]
    with tempfile.TemporaryDirectory() as folder:
        repository, projects = Repository(Path(folder, "origin"), arguments.files), Projects(Path(folder, "projects"))
        index = Index(open_database(f"sqlite:///{folder}/cases.sqlite"))
        index.warm()

        def read() -> None:
            project = projects.fetch(NAME, repository.folder.as_uri())
            index_docs(index, project)
            assert project.head and project.head.requirements and project.head.forms and project.latest

        indexing = timed(lambda: index.add(threads, mapper=mapper_for(len(threads))))
        first = timed(read)
        show(f"first reading of {arguments.files} files / indexing {len(threads)} threads", first, indexing, "target 1")
        for pages, sources in ((0, 0), (1, 9), (10, 90)):
            if pages:
                repository.change(pages, sources)
            changed = pages + sources
            show(
                f"update of {changed} files / first reading",
                timed(read),
                first,
                f"{changed / arguments.files:.3f} changed",
            )
        bare = Options()
        informed = replace(bare, project=projects.get(NAME))
        for options in (bare, informed):
            diagnose(reports[: len(reports) // 4], index, options)
        fresh = reports[len(reports) // 4 :]
        without = timed(lambda: diagnose(fresh, index, bare))
        show(
            f"{len(fresh)} warm diagnoses with / without",
            timed(lambda: diagnose(fresh, index, informed)),
            without,
            "target 2",
        )


if __name__ == "__main__":
    main()
