"""Serves a repository's `checkout` at its `clone_url`, through git's own HTTP backend."""

import asyncio
import os
import subprocess
from email.parser import BytesHeaderParser
from subprocess import PIPE
from typing import NamedTuple

from aiohttp import BasicAuth, web

from tests.fake_github.routing import Caller
from tests.fake_github.state import now

PATH = "/{owner}/{name}.git/{rest:info/refs|git-upload-pack}"


class Fetch(NamedTuple):
    repository: str
    token: str | None


def commit(repo, files, *, tag=None):
    """Adds these files, by path, to the repository's `checkout`, which is made if need be."""
    for path, text in files.items():
        (repo.checkout / path).parent.mkdir(parents=True, exist_ok=True)
        (repo.checkout / path).write_text(text)
    git = ["git", "-C", repo.checkout, "-c", "user.name=maintainer", "-c", "user.email=maintainer@example.org"]
    steps = [["init", "-q", "-b", repo.default_branch], ["add", "."], ["commit", "-qm", "A change"]]
    for step in steps + [["tag", tag]] * bool(tag):
        subprocess.run([*git, *step], check=True, capture_output=True, env={"PATH": os.environ["PATH"]})
    repo.pushed_at = now()


async def serve_git(github, request):
    signed = request.headers.get("Authorization")
    token = signed and BasicAuth.decode(signed).password
    repo = github.find("{owner}/{name}".format(**request.match_info))
    github.fetches.append(Fetch(repo and repo.name, token))
    caller = github.tokens.get(token, (None,))[0] if signed else Caller("anonymous")
    if not (caller and repo and caller.may(repo, "contents:read")):
        return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="GitHub"'})
    if repo.checkout is None:
        return web.Response(status=404)
    env = {
        "PATH": os.environ["PATH"],
        "GIT_PROJECT_ROOT": str(repo.checkout),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "REQUEST_METHOD": request.method,
        "PATH_INFO": f"/{request.match_info['rest']}",
        "QUERY_STRING": request.query_string,
        "CONTENT_TYPE": request.content_type,
    }
    allowed = "-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true"  # as on GitHub
    body = await request.read()
    backend = await asyncio.create_subprocess_exec("git", *allowed, "http-backend", env=env, stdin=PIPE, stdout=PIPE)
    head, _, content = (await backend.communicate(body))[0].partition(b"\r\n\r\n")
    headers = dict(BytesHeaderParser().parsebytes(head))
    return web.Response(status=int(headers.pop("Status", "200")[:3]), headers=headers, body=content)
