"""Keeps a project's documentation in the index, beside its threads."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote

from indexer.cases import Changes
from indexer.index import Index, Progress
from indexer.project import Passage, Project
from indexer.storage import saving
from indexer.storage.keys import short_hash, thread_key
from indexer.storage.tables import cases, writing
from indexer.threads import Thread

# With more, a first reading would take longer than a tracker's threads. The rest is still searched for errors.
MOST_PASSAGES = 1500
SHORTEST_PASSAGE = 40  # characters; a shorter one is a link, a badge or a directive
LONGEST_PASSAGE = 8000

_HELPFUL = re.compile(r"faq|troubleshoot|known.?issues|install|debug", re.I)


def index_docs(index: Index, project: Project, *, progress: Progress | None = None) -> Changes:
    """Add the passages that are new or changed, and drop those that are gone. The others cost nothing."""
    home, cursor = project.repository.lower(), "docs" if project.repository else f"docs of {project.name}"
    known: dict[str, str] = json.loads(index.store.cursor(home, cursor) or "{}")
    threads = {thread_key(thread)[1]: thread for thread in _documents(project)}
    digests = {name: short_hash(thread.body, thread.private) for name, thread in threads.items()}
    news = [name for name in threads if known.get(name) != digests[name]]
    changes = Changes(unchanged=len(threads) - len(news))
    if digests == known:
        return changes
    # Noted first, so that a run which is killed leaves no passage that the next one does not know of.
    index.store.set_cursor(home, cursor, json.dumps(known | dict.fromkeys(news, "")))
    if gone := known.keys() - threads.keys():
        with writing(index.engine) as (connection, revision):
            saving.delete(connection, revision, (cases.c.home == home) & cases.c.name.in_(gone))
    changes += index.add((threads[name] for name in news), progress=progress)
    index.store.set_cursor(home, cursor, json.dumps(digests))
    return changes


def _documents(project: Project) -> Iterator[Thread]:
    """Their addresses are the default branch's, so that a passage stays the same case from commit to commit."""
    if not (head := project.head):
        return
    worthwhile = [passage for passage in head.passages if len(passage.text) >= SHORTEST_PASSAGE]
    repeats: Counter[tuple[str, str]] = Counter()
    for passage in sorted(worthwhile, key=_rank)[:MOST_PASSAGES]:
        repeats[passage.path, passage.title] += 1
        part = repeats[passage.path, passage.title]
        page = f"{project.web_url}/blob/HEAD/{quote(passage.path)}" if project.web_url else passage.path
        anchor = re.sub(r"[^\w -]", "", passage.title.rpartition(" › ")[2].lower()).replace(" ", "-")
        yield Thread(
            kind="document",
            repository=project.repository,
            private=project.private,
            title=passage.title + (f" ({part})" if part > 1 else ""),
            body=passage.text[:LONGEST_PASSAGE],
            html_url=f"{page}#{anchor}",
            created_at=head.date,  # this wording is not known to be older, so a replay of an earlier thread lacks it
        )


def _rank(passage: Passage) -> tuple[bool, int]:
    return not _HELPFUL.search(passage.path), passage.path.count("/")
