"""What the bot keeps beside its cases: the journal, drafts, feedback, the repositories it watches, and probes."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import Engine


def migrate_state(engine: "Engine") -> None:
    from indexer.storage.database import migrate  # Not all of this package needs a database's libraries.

    migrate(engine, Path(__file__).parent / "migrations", "state_version")
