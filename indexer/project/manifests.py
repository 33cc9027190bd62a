"""What pyproject.toml, setup.cfg and setup.py state of a distribution. setup.py is parsed, never run."""

import ast
import configparser
import re
import tomllib
import warnings
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

NAMES = ("pyproject.toml", "setup.cfg", "setup.py")


@dataclass
class Manifest:
    name: str = ""
    version: str = ""
    python: str = ""
    requires: dict[str | None, list[str]] = field(default_factory=dict)  # by extra
    files: dict[str | None, list[str]] = field(default_factory=dict)  # the requirements files that it names
    computed: bool = False  # its requirements are made by code


@lru_cache(maxsize=256)
def read_manifest(name: str, text: str) -> Manifest:
    """A file that its own tools would refuse states nothing."""
    reader = {"pyproject.toml": _pyproject, "setup.cfg": _setup_cfg, "setup.py": _setup_py}[name]
    try:
        return reader(text)
    except (ValueError, SyntaxError, RecursionError, MemoryError, configparser.Error):
        return Manifest()


def _table(data: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""


def _strings(value: object) -> list[str]:
    if isinstance(value, str):
        return value.splitlines()
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _pyproject(text: str) -> Manifest:
    data = tomllib.loads(text)
    project, poetry = _table(data, "project"), _table(data, "tool", "poetry")
    dynamic = _table(data, "tool", "setuptools", "dynamic")
    manifest = Manifest(
        name=_string(project.get("name") or poetry.get("name")),
        version=_string(project.get("version") or poetry.get("version")),
        python=_string(project.get("requires-python")),
        requires={None: _strings(project.get("dependencies"))},
        files={None: _strings(_table(dynamic, "dependencies").get("file"))},
    )
    manifest.computed = "dependencies" in _strings(project.get("dynamic")) and not manifest.files[None]
    for extra, listed in _table(project, "optional-dependencies").items():
        manifest.requires[extra] = _strings(listed)
    for extra, source in _table(dynamic, "optional-dependencies").items():
        manifest.files[extra] = _strings(_table(source).get("file"))
    if not manifest.requires[None]:
        _add_poetry(manifest, poetry)
    return manifest


def _add_poetry(manifest: Manifest, poetry: dict[str, Any]) -> None:
    for name, wanted in _table(poetry, "dependencies").items():
        details = _table(wanted)
        bounds = ",".join(filter(None, map(_poetry_bound, _string(details.get("version", wanted)).split(","))))
        if name == "python":
            manifest.python = manifest.python or bounds
        elif not details.keys() & {"python", "platform"}:
            line = f"{name}{bounds}" + (f"; {details['markers']}" if "markers" in details else "")
            extras = [extra for extra, names in _table(poetry, "extras").items() if name in _strings(names)]
            for extra in extras if details.get("optional") else [None]:
                manifest.requires.setdefault(extra, []).append(line)


def _poetry_bound(bound: str) -> str:
    bound = bound.strip()
    if not (match := re.fullmatch(r"([\^~]) ?(\d+(?:\.\d+)*)", bound)):
        return "" if bound == "*" else f"=={bound}" if bound[:1].isdigit() else bound
    parts = [int(part) for part in match[2].split(".")]
    last = len(parts) - 1
    kept = min(1, last) if match[1] == "~" else next((place for place, part in enumerate(parts) if part), last)
    return f">={match[2]},<{'.'.join(map(str, [*parts[:kept], parts[kept] + 1]))}"


def _setup_cfg(text: str) -> Manifest:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    manifest = Manifest(
        name=parser.get("metadata", "name", fallback=""),
        version=parser.get("metadata", "version", fallback=""),
        python=parser.get("options", "python_requires", fallback=""),
    )
    lists: dict[str | None, str] = {None: parser.get("options", "install_requires", fallback="")}
    if parser.has_section("options.extras_require"):
        lists.update(parser.items("options.extras_require"))
    for extra, value in lists.items():
        if value.startswith("file:"):
            manifest.files[extra] = [path.strip() for path in value.removeprefix("file:").split(",")]
        else:
            manifest.requires[extra] = value.splitlines()
    return manifest


def _setup_py(text: str) -> Manifest:
    with warnings.catch_warnings(action="ignore"):  # an old file's invalid escapes
        module = ast.parse(text)
    nodes = list(ast.walk(module))
    calls = [node for node in nodes if isinstance(node, ast.Call) and _called(node) == "setup" and node.keywords]
    if not calls:
        return Manifest()
    # A name that is given two values has none that we can know.
    stores = Counter(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    stores.subtract(n.target.id for n in nodes if isinstance(n, ast.AugAssign) and isinstance(n.target, ast.Name))
    known: dict[str, object] = {}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name) and stores[target.id] == 1:
            known[target.id] = _value(node.value, known)
    given = {keyword.arg: _value(keyword.value, known) for keyword in calls[-1].keywords}
    manifest = Manifest(
        _string(given.get("name")), _string(given.get("version")), _string(given.get("python_requires"))
    )
    manifest.requires = {extra: _strings(listed) for extra, listed in _table(given.get("extras_require")).items()}
    manifest.requires[None] = _strings(given.get("install_requires"))
    manifest.computed = "install_requires" in given and not manifest.requires[None]
    return manifest


def _called(call: ast.Call) -> str:
    return call.func.id if isinstance(call.func, ast.Name) else getattr(call.func, "attr", "")


def _value(node: ast.expr | None, known: dict[str, object]) -> object:
    """Literals, names of literals and sums of lists. Whatever else a list holds is left out."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return known.get(name)
        case ast.List(items) | ast.Tuple(items):
            return [_value(item, known) for item in items]
        case ast.Dict(keys, values):
            return {_string(_value(k, known)): _value(v, known) for k, v in zip(keys, values, strict=True) if k}
        case ast.BinOp(left, ast.Add(), right):
            sides = [side for side in (_value(left, known), _value(right, known)) if isinstance(side, list)]
            return list(dict.fromkeys(each for side in sides for each in _strings(side)))
    return None
