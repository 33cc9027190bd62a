"""The names that users may rely on are those that a release's manual shows.

`python -m tests.released.interface` prints them, for that release's folder.
"""

import json
import re
from importlib import import_module
from typing import get_args

from aiohttp import web

from bot.cli import COMMANDS, LazyCommands
from bot.conversation.commands.parse import Verb
from bot.conversation.config import SettingsFile
from bot.server.web import site
from bot.server.web.site.api.openapi import document
from bot.server.web.site.api.routes import OPERATIONS
from bot.settings import Settings
from bot.state.marker import Marker
from bot.triage.summary import TriageSummary
from indexer.cases import Case
from knowledge.catalogue.fixes import Catalogue, Fix
from tests.examples import ROOT


def flags(command, path):
    yield path
    yield from (
        f"{path} {name}" for one in command.params for name in (*one.opts, *one.secondary_opts) if name[0] == "-"
    )
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{path} {name}")


def keys(model):
    """Its keys, and those of the models inside it, as `causes.id`."""

    def inside(annotation):
        if hasattr(annotation, "model_fields"):
            yield from keys(annotation)
        for part in get_args(annotation):
            yield from inside(part)

    for name, field in model.model_fields.items():
        yield name
        yield from (f"{name}.{key}" for key in inside(field.annotation))


def routes():
    app = web.Application()
    site.setup(app, index=None, journal=None, jobs=None, probes=None, settings=Settings(maintainer_token="t" * 32))
    return (f"{route.method} {route.resource.canonical}" for route in app.router.routes() if route.method != "HEAD")


def api():
    """The JSON API's parameters and keys, as its own description gives them."""
    described = document(OPERATIONS)
    for path, operations in described["paths"].items():
        yield from (f"{path}?{one['name']}" for each in operations.values() for one in each.get("parameters", ()))
    for name, schema in described["components"]["schemas"].items():
        yield from (f"{name}.{key}" for key in schema.get("properties", ()))


def interface():
    names = {
        "python": (f"{top}.{name}" for top in ("bot", "indexer", "knowledge") for name in import_module(top).__all__),
        "commands": (flag for name in COMMANDS for flag in flags(LazyCommands().get_command(None, name), name)),
        "comment commands": set(get_args(Verb)) - {"typo"},
        "settings": Settings.model_fields,
        "repository settings": keys(SettingsFile),
        "fix file": keys(Fix),
        "causes": (fix.cause for fix in Catalogue.builtin().fixes),
        "diagnose --json": keys(TriageSummary),
        "export": keys(Case),
        "marker": keys(Marker),
        "routes": routes(),
        "api": api(),
    }
    return {kind: sorted(set(each)) for kind, each in names.items()}


def shown_in(root, names):
    """Those whose last word stands in the manual's code, be it a span or a block."""
    pages = "\n".join(page.read_text("utf-8") for page in (root / "README.md", *(root / "docs").glob("*.md")))
    code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", pages, re.S)).replace("GPU_TRIAGE_", "").lower()
    words = set(re.findall(r"--[\w-]+|\w[\w-]*|/[\w./-]*", code))

    def last(name):
        return re.sub(r"\{.*", "", name.split()[-1]) if " /" in name else re.split("[ .?]", name)[-1]

    return {kind: [name for name in each if last(name).lower() in words] for kind, each in names.items()}


if __name__ == "__main__":
    print(json.dumps(shown_in(ROOT, interface()), indent=1))
