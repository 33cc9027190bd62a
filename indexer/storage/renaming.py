"""Moves a repository's cases to its new name, and their links with them."""

import json
import re
from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection, select

from indexer.storage.database import upsert
from indexer.storage.tables import cases, contents, cursors, marks, repositories, retractions

_PAGE = 200
_SITE = r"https?://[^/\s\"]+/"


def relinker(old: str, new: str, *, after: str = "") -> Callable[[str], str]:
    """What turns a text's links into one repository into links into another; only those that follow `after`."""
    return partial(re.compile(rf"({after}{_SITE}){re.escape(old)}(?=/)", re.I).sub, rf"\g<1>{new}")


def move(connection: Connection, old: str, new: str) -> None:
    """Events may have stored a thread under the new name already. That copy is the fresher one, and stays."""
    for table in (cases, marks, cursors):
        other = table.alias()
        taken = select(other.c.name).where(other.c.home == new)
        connection.execute(table.update().where(table.c.home == old, table.c.name.not_in(taken)).values(home=new))
    if repository := connection.execute(select(repositories).where(repositories.c.home == old)).first():
        there = connection.execute(select(repositories).where(repositories.c.home == new)).first() or repository
        kept = {"private": there.private or repository.private, "github_id": repository.github_id or there.github_id}
        upsert(connection, repositories, [{**repository._asdict(), "home": new, **kept}])
        if kept["private"]:  # a hiding may have reached one name and not yet the other
            connection.execute(cases.update().where(cases.c.home == new).values(private=True))
    connection.execute(cases.update().where(cases.c.original_home == old).values(original_home=new))
    connection.execute(retractions.update().where(retractions.c.home == old).values(home=new))


def relink(connection: Connection, old: str, new: str) -> None:
    """GitHub redirects the old links only until another repository takes the name. What people wrote stays."""
    anywhere, in_fields = relinker(old, new), relinker(old, new, after='"html_url":"')
    named = re.compile(re.escape(f'"repository":"{old}"'), re.I)
    ids = connection.scalars(select(cases.c.id).where(cases.c.home == new.lower())).all()
    for start in range(0, len(ids), _PAGE):
        page = select(*cases.c["id", "url", "resolution"], contents.c.thread).join(contents)
        for row in connection.execute(page.where(cases.c.id.in_(ids[start : start + _PAGE]))).all():
            fix = row.resolution and json.loads(anywhere(json.dumps(row.resolution)))
            connection.execute(cases.update().where(cases.c.id == row.id).values(url=anywhere(row.url), resolution=fix))
            thread = named.sub(f'"repository":"{new}"', in_fields(row.thread))
            connection.execute(contents.update().where(contents.c.case_id == row.id).values(thread=thread))
    solved = select(marks).where(marks.c.home == new.lower(), marks.c.solved_by.is_not(None))
    upsert(
        connection,
        marks,
        [{**row._asdict(), "solved_by": anywhere(row.solved_by)} for row in connection.execute(solved)],
    )
