"""The one fake GitHub. It listens on loopback in its own thread; the fixture `github` starts one.

    repo = github.repo("example/project")          # made on first use; fields as in state.Repo, such as private=True
    repo.files[".github/gpu-triage.toml"] = 'mode = "auto"'
    repo.roles["helper"] = "triage"                # "maintainer" can write from the start
    issue = repo.issue("Title", "Body", author="reporter", labels=["bug"], at=datetime(...))   # .discussion, .pull
    comment = issue.comment("/diagnose", author="maintainer")    # .edit(body) .react("+1") .delete() .url
    issue.edit(body="...", locked=True, answer=comment)          # .close(fixed_by=pull) .reopen() .transfer(repo) ...
    issue.ref, issue.bot_comments, issue.bot_reactions, comment.bot_reactions, issue.labels
    repo.rename("example/new"); repo.private = True; repo.installed = False; github.suspended.add("example")
    repo.delete(); github.create("example/new")    # another repository takes a name that was given up
    repo.checkout = path                           # a git repository, served at repo.clone_url; see github.fetches
    url = github.attach("train.log", "text or bytes"); url = github.attach(None, picture)

    github.env(app=True)                           # GPU_TRIAGE_* variables, with quick pacing and back-off
    github.settings(app=True, mode="auto")         # the same as a Settings object
    async with github.connect(app=True) as client: ...

    github.fail(502, times=2, on="GET /issues")    # see faults.Fault
    github.fail("hang", on="POST /comments", stored=True)        # set GPU_TRIAGE_GITHUB_TIMEOUT low for this
    github.fail(429, rate=0.05, seed=1, retry_after=0); github.faults.clear()
    github.expire_tokens(); github.limit(remaining=3, seconds=1)

    github.webhook_url = "http://127.0.0.1:PORT/webhook"
    delivery = github.event("issues", "opened", issue)           # or a comment or a repo; .payload .body .headers .guid
    github.deliver(delivery)                       # blocks; returns the status, 0 for no answer; kept for redelivery

    github.requests, github.writes                 # of server.Seen: .name .method .path .body .status .at
    github.wait_for(lambda: issue.bot_comments)    # blocks

Every request and answer is checked against GitHub's description, and the fixture fails a test that breaks it.
To add routes, see routing.py.
"""

import asyncio
import functools
import http.client
import math
import socket
import threading
import time
import uuid
from contextlib import closing, contextmanager, suppress

from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from yarl import URL

from bot.github import GitHub
from bot.settings import Settings
from tests.fake_github import graph, webhooks
from tests.fake_github.faults import Fault
from tests.fake_github.routing import Caller
from tests.fake_github.server import application
from tests.fake_github.state import Repo, next_id


@functools.cache
def _key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class FakeGitHub:
    APP_ID, APP_SLUG, APP_LOGIN = "4242", "gpu-triage", "gpu-triage[bot]"
    TOKEN, TOKEN_LOGIN = "token-of-a-machine-user", "triage-account"
    ACTIONS_TOKEN, ACTIONS_LOGIN = "token-of-a-workflow-run", "github-actions[bot]"
    BOT_LOGINS = (APP_LOGIN, TOKEN_LOGIN, ACTIONS_LOGIN)

    def __init__(self, folder):
        # The second port stands for GitHub's file storage, which is another origin.
        self._sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
        self.url, self.storage_url = (f"http://127.0.0.1:{each.getsockname()[1]}" for each in self._sockets)
        self.api_url = self.url  # add /api/v3 to be an Enterprise Server
        self.public_key = _key().public_key()
        self.private_key = (
            _key()
            .private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
            )
            .decode()
        )
        self.private_key_file = folder / "app.pem"
        self.private_key_file.write_text(self.private_key)
        self.webhook_url, self.webhook_secret = None, "secret-of-the-webhook"
        self.permissions = {"metadata": "read", "contents": "read", "pull_requests": "read"}  # of every token
        self.permissions |= dict.fromkeys(["issues", "discussions", "actions"], "write")
        self.events = ["issues", "issue_comment", "discussion", "discussion_comment", "repository", "workflow_run"]
        self.events += ["push", "release"]
        self.actions_repository = "example/project"  # the one that ACTIONS_TOKEN was issued for
        self.token_seconds = 3600
        self.max_listed_comments = 30_000
        self.tokens = {
            self.TOKEN: (Caller("user", self.TOKEN_LOGIN), None),
            self.ACTIONS_TOKEN: (Caller("actions", self.ACTIONS_LOGIN), None),
        }
        self.schema = graph.schema()
        self.suspended = set()  # owners
        self.repos, self.requests, self.faults, self.attempts, self.violations = [], [], [], [], []
        self.nodes, self.storage, self.allowances, self.manifest_codes = {}, {}, {}, {}
        self.fetches = []  # of git.Fetch; they are no `requests`, and no fault strikes them
        self.manifest = None  # the last one that was accepted
        self.extras = {}  # the state of routes in other modules

    @contextmanager
    def running(self):
        loop = asyncio.new_event_loop()
        runner = web.AppRunner(application(self), access_log=None, shutdown_timeout=0.1)
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        asyncio.run_coroutine_threadsafe(runner.setup(), loop).result()
        for each in self._sockets:
            asyncio.run_coroutine_threadsafe(web.SockSite(runner, each).start(), loop).result()
        try:
            yield self
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

    def find(self, name):
        spelt = [(repo, [repo.name, *repo.former_names]) for repo in list(self.repos)]
        return next((repo for repo, names in spelt if name.lower() in map(str.lower, names)), None)

    def repo(self, name="example/project", **fields):
        if self.find(name) is None:
            self.repos.append(Repo(self, name))
        repo = self.find(name)
        vars(repo).update(fields)
        return repo

    def create(self, name, **fields):
        """A new repository, which ends the redirect from that name."""
        for repo in self.repos:
            repo.former_names = [former for former in repo.former_names if former.lower() != name.lower()]
        assert self.find(name) is None
        return self.repo(name, **fields)

    def env(self, app=False, *, token=TOKEN):
        """With `token=github.ACTIONS_TOKEN` as a workflow run, and with `token=None` as nobody."""
        as_app = {"app_id": self.APP_ID, "private_key_file": self.private_key_file}
        values = {
            "github_api_url": self.api_url,
            "webhook_secret": self.webhook_secret,
            "github_backoff": 0.01,
            "github_limit_backoff": 0.02,
            "github_write_interval": 0,
            "github_writes_per_hour": 1_000_000,
            **(as_app if app else {"github_token": token}),
        }
        return {f"GPU_TRIAGE_{name.upper()}": str(value) for name, value in values.items() if value is not None}

    def settings(self, app=False, *, token=TOKEN, **changes):
        values = {name.removeprefix("GPU_TRIAGE_").lower(): value for name, value in self.env(app, token=token).items()}
        return Settings(**values | changes)

    def connect(self, app=False, *, on_wait=None, **changes):
        return GitHub.connect(self.settings(app, **changes), on_wait)

    def store(self, content, origin=None):
        """An address of file storage that serves these bytes, and must get no token."""
        path = f"/storage/{next_id()}"
        self.storage[path] = content
        return f"{origin or self.storage_url}{path}?signature=signed"

    def redirect_to_storage(self, content):
        return web.Response(status=302, headers={"Location": self.store(content)})

    def attach(self, name, content, origin=None):
        """Upload a file, and return its address, which redirects to storage at `origin`. A picture has no name."""
        path = f"/user-attachments/files/{next_id()}/{name}" if name else f"/user-attachments/assets/{uuid.uuid4()}"
        self.storage[path] = URL(
            self.store(content.encode() if isinstance(content, str) else content, origin or self.url)
        )
        return str(URL(self.url).with_path(path))

    def fail(self, what, **how):
        self.faults.append(fault := Fault(what, **how))
        return fault

    def expire_tokens(self):
        self.tokens = {token: grant for token, grant in list(self.tokens.items()) if grant[0].kind != "installation"}

    def limit(self, remaining, seconds, resource="core"):
        """Leave so many requests of the hourly allowance, until it is renewed in so many seconds."""
        self.allowances[resource] = remaining, math.ceil(time.time() + seconds)

    def event(self, event, action=None, subject=None, *, sender=None, app=True, **more):
        """A signed delivery about a thread, a comment or a repository as it is now. `more` adds keys to the payload."""
        return webhooks.Delivery(
            event, webhooks.payload(event, action, subject, sender, app, more), self.webhook_secret
        )

    def deliver(self, delivery, url=None):
        """Send it to `url` or else `webhook_url`. With neither, it is recorded as failed."""
        status = 0
        if address := url or self.webhook_url:
            address = URL(address)
            assert address.host == "127.0.0.1"
            connection = http.client.HTTPConnection(address.host, address.port, timeout=60)
            with closing(connection), suppress(OSError, http.client.HTTPException):
                connection.request("POST", address.path, delivery.body, delivery.headers)
                status = connection.getresponse().status
        repeated = any(attempt.delivery is delivery for attempt in self.attempts)
        self.attempts.append(webhooks.Attempt(delivery, status, repeated))
        return status

    @property
    def writes(self):
        """The requests that would change a repository."""
        return [seen for seen in list(self.requests) if seen.is_write]

    def wait_for(self, condition, timeout=120):
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            assert not self.violations, self.violations[0]
            assert time.monotonic() < deadline, f"still waiting after {[seen.name for seen in self.requests[-8:]]}"
            time.sleep(0.05)
        return result
