"""The way in: who the bot is on GitHub, and which repositories it reaches."""

import logging
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from functools import partial
from typing import Any, Self

import aiohttp

from bot.github.addresses import Addresses, repository_path
from bot.github.api import Api
from bot.github.credentials import Credential, FixedToken, InstallationToken, app_token
from bot.github.errors import GitHubError, NotInstalled, ignoring
from bot.github.limits import Limiter, OnWait
from bot.github.pacing import OwnWrites, WriteLog
from bot.github.repository import Repository
from bot.github.transport import Transport
from bot.settings.github import GitHubSettings
from indexer.files.text import decode

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 50  # GitHub allows 100 requests at once
ACTIONS_LOGIN = "github-actions[bot]"


class GitHub:
    """Acts as the App if one is set, else with the token, else anonymously. It belongs to one event loop."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        settings: GitHubSettings,
        on_wait: OnWait | None,
        patience: float = math.inf,
        writes_of: Callable[[str], WriteLog] | None = None,
    ) -> None:
        self.addresses = Addresses(settings.github_api_url)
        self._session = session
        self._settings = settings
        self._on_wait = on_wait
        self._patience = patience
        self._writes_of = writes_of
        signer = app_token(settings)
        token = settings.github_token and settings.github_token.get_secret_value()
        self.app = self._api(signer, name="app") if signer else None  # for the calls that the App makes as itself
        self.plain = self._api(FixedToken(token or None), name="token", anonymous=not token)
        self.configured = bool(signer or token)
        self._installations: dict[int, Api] = {}
        self._login: str | None = None

    @classmethod
    @asynccontextmanager
    async def connect(
        cls,
        settings: GitHubSettings,
        on_wait: OnWait | None = None,
        *,
        patience: float = math.inf,
        writes_of: Callable[[str], WriteLog] | None = None,
    ) -> AsyncIterator[Self]:
        """`on_wait` gets a sentence before each wait for a rate limit; without it, the sentence is logged.

        A request raises where it would have to sleep for more than `patience` seconds. `writes_of` gives the log of a
        credential's writes, by its name, where other processes write with it too.
        """
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=MAX_CONNECTIONS),
            timeout=aiohttp.ClientTimeout(total=settings.github_timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
        ) as session:
            yield cls(session, settings, on_wait, patience, writes_of)

    def _api(self, credential: Credential, *, name: str = "nobody", anonymous: bool = False, **changed: Any) -> Api:
        settings = self._settings.model_copy(update=changed)
        writes = self._writes_of(name) if self._writes_of else OwnWrites(settings)
        limiter = Limiter(settings, self._on_wait, writes, self._patience)
        return Api(Transport(self._session, settings, self.addresses, credential, limiter), anonymous=anonymous)

    async def login(self) -> str:
        """The author of our comments."""
        if self._login is None:
            self._login = f"{(await self.app.get('/app'))['slug']}[bot]" if self.app else await self._token_login()
        return self._login

    async def _token_login(self) -> str:
        with ignoring(403, 404):
            return str((await self.plain.get("/user"))["login"])
        # An installation's token, such as Actions' GITHUB_TOKEN, is no user.
        with ignoring(400, 403, 404):
            viewer = (await self.plain.query("query Viewer { viewer { login } }"))["viewer"]
            return f"{viewer['login'].removesuffix('[bot]')}[bot]"
        return ACTIONS_LOGIN

    async def repository(
        self, full_name: str, installation_id: int | None = None, *, or_public: bool = False
    ) -> Repository:
        """Read afresh each time, since a repository may have been renamed or made private.

        An App raises NotInstalled where it is not installed, unless `or_public` asks to read a public one anyway.
        """
        path = repository_path(full_name)
        api = self.plain
        if self.app:
            installation_id = installation_id or (await self.installation(full_name) or {}).get("id")
            if not (installation_id or or_public):
                raise NotInstalled(f"The App is not installed on {full_name}.", 404)
            api = self._installation_api(installation_id) if installation_id else await self._visitor()
        with ignoring(404):
            return self._repository(api, await api.get(path), installation_id if self.app else None)
        hint = "the App is not installed on it" if self.app else "GPU_TRIAGE_GITHUB_TOKEN does not give access to it"
        raise GitHubError(f"{full_name} does not exist on {self.addresses.web.host}, or {hint}.", 404)

    async def repositories(self) -> list[Repository]:
        """Every repository that the App is installed on. With a token, none."""
        found = []
        for installation in await self.installations():
            api = self._installation_api(installation["id"])
            with suppress(NotInstalled):  # removed meanwhile
                listed = api.items("/installation/repositories", key="repositories")
                found += [self._repository(api, data, installation["id"]) async for data in listed]
        return found

    async def installations(self) -> list[Any]:
        """The App's installations that are not suspended, as GitHub describes them."""
        if not self.app:
            return []
        return [found async for found in self.app.items("/app/installations") if not found.get("suspended_at")]

    async def installation(self, full_name: str) -> Any:
        """The App's installation on a repository, as GitHub describes it, or None."""
        with ignoring(404):
            return self.app and await self.app.get(f"{repository_path(full_name)}/installation")
        return None

    async def _visitor(self) -> Api:
        """For public repositories without the App: any installation may read them, and far more often than nobody."""
        installations = await self.installations() if self.plain.anonymous else []
        return self._installation_api(installations[0]["id"]) if installations else self.plain

    def _installation_api(self, installation_id: int) -> Api:
        if installation_id not in self._installations:
            token = InstallationToken(partial(self._create_token, installation_id))
            self._installations[installation_id] = self._api(token, name=f"installation {installation_id}")
        return self._installations[installation_id]

    async def _create_token(self, installation_id: int) -> Any:
        assert self.app
        with ignoring(403, 404):
            path = f"/app/installations/{installation_id}/access_tokens"
            return await self.app.write("POST", path, idempotent=True, paced=False)
        raise NotInstalled(f"The App's installation {installation_id} was removed or suspended.", 404)

    def _repository(self, api: Api, data: Any, installation_id: int | None) -> Repository:
        return Repository(
            api=api,
            login=self.login,
            id=data["id"],
            name=data["full_name"],
            private=data["private"],
            default_branch=data.get("default_branch", "main"),
            has_issues=data.get("has_issues", True),
            has_discussions=data.get("has_discussions", False),
            archived=data.get("archived", False),
            installation_id=installation_id,
            web_url=data.get("html_url") or f"{self.addresses.web}/{data['full_name']}",
            clone_url=data.get("clone_url"),
            size_kb=data.get("size"),
            pushed_at=datetime.fromisoformat(data["pushed_at"]) if data.get("pushed_at") else None,
        )

    async def redeliver_failed(self, since: datetime) -> int:
        """Have GitHub send again the App's webhooks that never arrived, and count them. With a token, none."""
        if not self.app:
            return 0
        failed: dict[str, int] = {}
        settled: set[str] = set()
        async for attempt in self.app.items("/app/hook/deliveries"):  # newest first
            if datetime.fromisoformat(attempt["delivered_at"]) < since:
                break
            # A body that was malformed once is malformed again.
            if 200 <= attempt["status_code"] < 300 or attempt["status_code"] == 400:
                settled.add(attempt["guid"])
            else:
                failed.setdefault(attempt["guid"], attempt["id"])
        missed = [attempt_id for guid, attempt_id in reversed(failed.items()) if guid not in settled]
        for attempt_id in missed:
            with ignoring(400, 404, 422):  # it has just left GitHub's history
                await self.app.write("POST", f"/app/hook/deliveries/{attempt_id}/attempts", idempotent=True)
        return len(missed)

    async def attachment(self, url: str, max_bytes: int) -> str | None:
        """The text of a file uploaded to a thread. None if it is elsewhere, too large, binary or refused.

        A failure that may pass is raised, since a log that was not read is not an empty one.
        No token is sent, so a link in a public issue cannot make the bot read a private repository's file.
        """
        if not self.addresses.is_attachment(url):
            return None
        try:
            content = await self._nobody().download(url, max_bytes, may_visit=self.addresses.stores_attachments)
        except GitHubError as error:
            if error.transient:
                raise
            log.info("Left an attachment unread: %s", error)
            return None
        return decode(content)

    async def image(self, url: str, max_bytes: int) -> bytes | None:
        """A picture uploaded to a thread, or None on any failure. As for an attachment, no token is sent."""
        if not self.addresses.is_image(url):
            return None
        try:
            return await self._nobody().download(url, max_bytes, may_visit=self.addresses.stores_images)
        except GitHubError as error:
            log.info("Left a picture unread: %s", error)
            return None

    def _nobody(self) -> Api:
        """The web site has limits of its own, and a reply should not wait for them."""
        return self._api(FixedToken(None), github_max_wait=0)
