"""The packages that anyone in the field knows, and the names under which they are imported."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from packaging.utils import canonicalize_name

from knowledge.tables import rows


@cache
def well_known() -> frozenset[str]:
    listed = (*_data()["packages"], *_data()["imports"].values(), *(row["distribution"] for row in rows("wheels")))
    return frozenset(map(canonicalize_name, listed))


def distribution_of(module: str) -> str:
    """The normalised name of the package that usually supplies a module."""
    top = module.partition(".")[0]
    return canonicalize_name(_data()["imports"].get(top, top))


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "known.toml").read_text("utf-8"))
