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
    """The caller holds the folder's lock. The token goes in the environment: neither on disk nor in `ps`."""
    if not is_argument(url) or url.startswith("-"):
        raise ProjectError("its address is not one that git can fetch")
    if not (git.directory / "HEAD").exists():
        git.read("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
    for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*"):  # of a fetch that was killed
        for left in git.directory.glob(pattern):
            left.unlink()
    settings = {"http.followRedirects": "false", "gc.autoDetach": "false", "maintenance.autoDetach": "false"}
    if token:
        settings["http.extraHeader"] = (
            "Authorization: Basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()
        )
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    environment |= {"GIT_ALLOW_PROTOCOL": "https:http:git:file", "GIT_CONFIG_COUNT": str(len(settings))}
    for place, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{place}": key, f"GIT_CONFIG_VALUE_{place}": value}
    options = ["--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"]
    wanted = [f"+{f'refs/heads/{branch}' if branch else 'HEAD'}:refs/heads/main", "+refs/tags/*:refs/tags/*"]
    deadline = time.monotonic() + timeout
    with (
        tempfile.TemporaryFile() as said,
        git.started("fetch", *options, "--", url, *wanted, stderr=said, environment=environment) as process,
    ):
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_WEIGH_SECONDS)
            if _size(git.directory) > max_bytes:
                raise TooLarge(max_bytes)
            if process.returncode is None and time.monotonic() > deadline:
                raise ProjectError(f"fetching it took more than {timeout:g} seconds")
        if process.returncode:
            said.seek(0)
            reason = said.read(2000).decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
            raise ProjectError(f"git says: {reason.rstrip('.')}")


def _size(directory: Path) -> int:
    size = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with suppress(FileNotFoundError):  # git renames what it has finished
                size += Path(folder, name).stat().st_size
    return size
