"""Brings a repository's default branch and tags into a bare repository, within limits of size and time."""

import base64
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from indexer.project.git import Git, ProjectError, is_argument

_PASSED_ON = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)
_WEIGH_SECONDS = 0.5


class TooLarge(ProjectError):
    def __init__(self, max_bytes: int) -> None:
        super().__init__(f"it is larger than the limit of {max_bytes / 2**20:g} MB")


def fetch(git: Git, url: str, *, token: str | None, branch: str | None, max_bytes: int, timeout: float) -> None:
    """The caller holds the folder's lock."""
    if not (git.directory / "HEAD").exists():
        git.read("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
    for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*"):  # of a fetch that was killed
        for left in git.directory.glob(pattern):
            left.unlink()
    options = ["--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"]
    wanted = [f"+{f'refs/heads/{branch}' if branch else 'HEAD'}:refs/heads/main", "+refs/tags/*:refs/tags/*"]
    _connect(git, ["fetch", *options], url, wanted, token=token, max_bytes=max_bytes, timeout=timeout)


def reach(url: str, *, token: str | None, timeout: float) -> None:
    """Raises what a fetch would if git cannot sign in there. Nothing is downloaded."""
    with tempfile.TemporaryDirectory() as folder:
        _connect(Git(Path(folder, "git")), ["ls-remote"], url, ["HEAD"], token=token, max_bytes=0, timeout=timeout)


def _connect(
    git: Git, command: list[str], url: str, refs: list[str], *, token: str | None, max_bytes: int, timeout: float
) -> None:
    if not is_argument(url) or url.startswith("-"):
        raise ProjectError("GitHub gives no address that git can fetch")
    deadline = time.monotonic() + timeout
    with (
        tempfile.TemporaryFile() as said,
        git.started(*command, "--", url, *refs, stderr=said, environment=_environment(token)) as process,
    ):
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_WEIGH_SECONDS)
            if _size(git.directory) > max_bytes:
                raise TooLarge(max_bytes)
            if process.returncode is None and time.monotonic() > deadline:
                raise ProjectError(f"it took more than {timeout:g} seconds")
        if process.returncode:
            said.seek(0)
            reason = said.read(2000).decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
            raise ProjectError("access was refused" if "terminal prompts" in reason else f"git says: {reason}")


def _environment(token: str | None) -> dict[str, str]:
    """Here the token is neither on disk nor in `ps`. It would go along with a redirect, so none is followed."""
    settings = {"http.followRedirects": "false", "gc.autoDetach": "false", "maintenance.autoDetach": "false"}
    if token:
        signed = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        settings["http.extraHeader"] = f"Authorization: Basic {signed}"
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    environment |= {"GIT_ALLOW_PROTOCOL": "https:http:git:file", "GIT_CONFIG_COUNT": str(len(settings))}
    for place, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{place}": key, f"GIT_CONFIG_VALUE_{place}": value}
    return environment


def _size(directory: Path) -> int:
    size = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with suppress(FileNotFoundError):  # git renames what it has finished
                size += Path(folder, name).stat().st_size
    return size
