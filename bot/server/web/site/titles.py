"""The title and the page of each known fix that the journal may name, a project's own included."""

from typing import NamedTuple
from urllib.parse import quote

from sqlalchemy import Engine

from bot.state.fix_files import FixFiles
from knowledge.catalogue.fixes import Catalogue


class Title(NamedTuple):
    text: str
    path: str | None  # from the site's top; a private project's fix has no page


def fix_titles(engine: Engine, repository: str | None = None) -> dict[str, Title]:
    """By name. Within one repository its own fix replaces ours, as it does in replies. Blocks."""
    stored = FixFiles(engine)
    public = stored.fixes(repository)
    own = {
        name: Title(fix.title, f"fixes/{quote(home)}/{name}" if home in public else None)
        for home, fixes in stored.fixes(repository, or_private=True).items()
        for name, fix in fixes.items()
    }
    built_in = {fix.name: Title(fix.title, f"fixes/{fix.name}") for fix in Catalogue.builtin().fixes}
    return own | built_in if repository is None else built_in | own
