"""What several commands read: reports and threads, and a folder of fix files."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path

from bot.cli.console import stderr
from bot.settings import Settings
from indexer.files import holds_threads, parse_threads
from indexer.files.shapes import parse_thread_url
from indexer.files.text import read_text
from indexer.threads import Thread
from knowledge.base import UserError
from knowledge.catalogue.fixes import Catalogue


def read_fixes(folder: Path | None) -> Catalogue:
    """The built-in fixes, with those in the folder."""
    files = sorted(path for path in folder.glob("*.toml") if not path.is_dir()) if folder else []
    return Catalogue.builtin().extended({file.name: read_text(file) for file in files})


def read_threads(source: str, settings: Settings, on_problem: Callable[[str], None]) -> list[Thread]:
    if source.startswith(("https://", "http://")):
        return [asyncio.run(_fetch(source, settings))]
    path = Path(source)
    text = read_text(path)
    if holds_threads(path, text):
        return list(parse_threads(text, path, on_problem))
    if not text.strip():
        raise UserError(f"{source} is empty.")
    first, *rest = re.split(r"\r\n?|\n", text.lstrip(), maxsplit=1)
    if heading := re.match(r"#\s+(.+)", first):
        return [Thread(title=heading[1], body="".join(rest))]
    return [Thread(title="", body=text)]


async def _fetch(url: str, settings: Settings) -> Thread:
    from bot.github import GitHub
    from bot.github.addresses import Addresses
    from bot.github.errors import as_user_error

    ref, site = parse_thread_url(url), Addresses(settings.github_api_url).web
    if ref is None:
        raise UserError(f"{url} is not the address of an issue or a Discussion.")
    if url.split("/")[2].lower().removeprefix("www.") != site.host_port_subcomponent:
        raise UserError(f"{url} is not on {site}; set GPU_TRIAGE_GITHUB_API_URL to read another GitHub.")
    with as_user_error():
        async with GitHub.connect(settings, on_wait=stderr.print) as github:
            repository = await github.repository(ref.repository, or_public=True)
            return await repository.thread(ref)
