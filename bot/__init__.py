"""The application. It is used through the `gpu-triage` command and its routes, and offers no Python API."""

import os

os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"  # or it asks its maker for updates; `indexer` does the like
os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # we use none, and finding them reads every package's metadata

__all__: list[str] = []
