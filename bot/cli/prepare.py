"""`gpu-triage prepare`"""

import typer

from indexer.cases import Query
from indexer.features.embedding import DEFAULT_MODEL
from indexer.index import Index
from indexer.storage.database import open_database
from knowledge.catalogue.fixes import Catalogue


def command(ctx: typer.Context) -> None:
    """Download and export the model now, so that later commands start quickly and need no network.

    Example: gpu-triage prepare
    """
    in_memory = Index(open_database("sqlite://"), model=ctx.obj.model or DEFAULT_MODEL)
    in_memory.add_fixes(Catalogue.builtin())  # their vectors are kept with the export
    in_memory.known_fixes()  # as are those of the ways in which people describe them
    in_memory.search(Query(body="CUDA", include_fixes=True))  # and what the first search works out
