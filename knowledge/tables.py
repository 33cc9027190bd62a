"""The tables that ship in `knowledge/data`."""

import csv
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import rtoml


def read_data(filename: str) -> str:
    return (files("knowledge") / "data" / filename).read_text("utf-8")


def read_toml(filename: str) -> dict[str, Any]:
    """For our own files, of which every start reads a hundred. Other people's get `tomllib`, and its error messages."""
    return rtoml.loads(read_data(filename))


def rows(table: str) -> Iterator[dict[str, str]]:
    return csv.DictReader(read_data(f"{table}.tsv").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
