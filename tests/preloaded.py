"""The seconds of start-up that every forked command would otherwise repeat. Only the fork server imports this."""

import gc
import importlib
from contextlib import suppress

from bot.triage.pipeline import triage
from indexer.features.embedding import DEFAULT_MODEL, ModelUnavailable, load_embedder
from tests.examples import example_threads

# Not the commands' own modules: they look at their streams on import.
for name in "bot.server.process", "bot.cli", "pytest", "rich.progress":
    importlib.import_module(name)
triage(example_threads()[0])
with suppress(ModelUnavailable):
    load_embedder(DEFAULT_MODEL)
gc.freeze()
