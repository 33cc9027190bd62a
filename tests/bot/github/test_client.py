"""Who the bot is, which repositories it reaches, redelivery and attachments."""

import asyncio
import base64
from datetime import timedelta

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import ValidationError
from yarl import URL

from bot.github import GitHubError, NotInstalled, TooLarge
from bot.github.addresses import Addresses
from knowledge.base import UserError
from tests.fake_github.state import now


def tokens_made(github):
    return sum(seen.path.endswith("/access_tokens") for seen in github.requests)


async def test_each_kind_of_credential_knows_its_login(github):
    for how, login in [
        ({"app": True}, "gpu-triage[bot]"),
        ({}, "triage-account"),
        ({"token": github.ACTIONS_TOKEN}, "github-actions[bot]"),
        ({"token": f"{github.TOKEN}\r\n"}, "triage-account"),
    ]:
        async with github.connect(**how) as client:
            assert (client.configured, await client.login()) == (True, login)


async def test_a_wrong_token_is_tried_once_and_never_shown(github):
    async with github.connect(token="revoked-token") as client:
        with pytest.raises(GitHubError, match=r"401 .* Bad credentials\. Check the token") as raised:
            await client.login()
    assert "revoked-token" not in str(raised.value)
    assert len(github.requests) == 1


async def test_nobody_reads_public_issues_only(github):
    issue, discussion = github.repo().issue("Public"), github.repo().discussion()
    issue.close()
    github.repo("example/secret", private=True)
    async with github.connect(token=None) as client:
        repository = await client.repository("example/project")
        assert (client.configured, (await repository.thread(issue.ref)).title) == (False, "Public")
        with pytest.raises(GitHubError, match="Discussions only with a token"):
            await repository.thread(discussion.ref)
        with pytest.raises(GitHubError, match=r"example/secret does not exist .* GPU_TRIAGE_GITHUB_TOKEN"):
            await client.repository("example/secret")


async def test_an_installation_token_is_made_once_and_again_when_revoked(github):
    repo = github.repo()
    async with github.connect(app=True) as client:
        for expected in (1, 2):
            await asyncio.gather(*(client.repository(repo.name, repo.installation_id) for _ in range(10)))
            assert tokens_made(github) == expected
            github.expire_tokens()


async def test_a_token_near_its_end_is_replaced_before_github_refuses_it(github):
    github.repo()
    github.token_seconds = 200
    async with github.connect(app=True) as client:
        for _ in range(2):
            await client.repository("example/project")
    assert tokens_made(github) == 2
    assert 401 not in [seen.status for seen in github.requests]


@pytest.mark.parametrize(
    "spell",
    [
        lambda pem: pem,
        lambda pem: pem.replace("\n", "\r\n"),
        lambda pem: pem.replace("\n", "\\n"),
        lambda pem: base64.encodebytes(pem.encode()).decode(),
    ],
)
async def test_the_key_may_be_given_in_a_variable(github, spell):
    async with github.connect(app=True, private_key_file=None, private_key=spell(github.private_key)) as client:
        assert await client.login() == github.APP_LOGIN


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"app_id": None}, "GPU_TRIAGE_APP_ID is not"),
        ({"private_key_file": None}, "neither GPU_TRIAGE_PRIVATE_KEY_FILE"),
        ({"private_key_file": "missing.pem"}, "cannot read missing.pem"),
        ({"private_key_file": __file__}, "does not hold the App's private key"),
        ({"private_key_file": None, "private_key": "a client secret"}, "GPU_TRIAGE_PRIVATE_KEY does not hold"),
    ],
)
async def test_half_an_app_is_refused_at_the_start(github, changes, message):
    with pytest.raises(UserError, match=message):
        async with github.connect(app=True, **changes):
            pass


@pytest.mark.parametrize("name", ["project", "a/b/c", "example/..", "example/project?x=1", "example/project\n"])
async def test_a_malformed_name_is_refused_without_a_request(github, name):
    async with github.connect() as client:
        with pytest.raises(UserError, match="expected OWNER/REPO"):
            await client.repository(name)
    assert github.requests == []


async def test_a_repository_is_read_afresh_under_its_current_name(github):
    repo = github.repo()
    async with github.connect(app=True) as client:
        assert not (await client.repository("EXAMPLE/Project")).private
        repo.private = True
        repo.rename("example/renamed")
        found = await client.repository("example/project")
    assert (found.id, found.name, found.private) == (repo.id, "example/renamed", True)
    assert found.installation_id == repo.installation_id


async def test_the_app_lists_its_own_repositories_and_only_visits_public_ones(github):
    names = [github.repo(f"example/project-{number}").name for number in range(101)]
    paused, stranger = github.repo("paused/project"), github.repo("stranger/project", installed=False)
    github.suspended.add("paused")
    async with github.connect(app=True) as client:
        assert [repository.name for repository in await client.repositories()] == names
        for arguments in ([stranger.name], [stranger.name, stranger.installation_id], [paused.name]):
            with pytest.raises(NotInstalled):
                await client.repository(*arguments)
        visited = await client.repository(stranger.name, or_public=True)
    assert (visited.installation_id, visited.api.anonymous) == (None, False)


async def test_a_suspension_is_not_taken_for_a_missing_file_or_thread(github):
    issue = github.repo().issue()
    async with github.connect(app=True) as client:
        repository = await client.repository("example/project")
        github.suspended.add("example")
        github.expire_tokens()
        for reading in (repository.file("settings.toml"), repository.thread(issue.ref)):
            with pytest.raises(NotInstalled):
                await reading


async def test_only_deliveries_that_never_arrived_are_sent_again(github):
    received = []

    async def receive(request):
        received.append(request.headers["X-GitHub-Delivery"])
        return web.Response(status=202)

    old, missed, recovered, *arrived = [github.event("ping") for _ in range(105)]
    for delivery in (old, missed, missed, recovered):
        github.deliver(delivery)
    github.attempts[0].at -= timedelta(days=1)
    application = web.Application()
    application.router.add_post("/webhook", receive)
    async with TestServer(application, host="127.0.0.1") as server, github.connect(app=True) as client:
        github.webhook_url = str(server.make_url("/webhook"))
        await asyncio.to_thread(lambda: [github.deliver(delivery) for delivery in [recovered, *arrived]])
        received.clear()
        counts = [await client.redeliver_failed(now() - timedelta(hours=1)) for _ in range(2)]
    assert (counts, received) == ([1, 0], [missed.guid])


async def test_an_attachment_is_read_without_the_token(github):
    url = github.attach("train log.txt", "CUDA error: 显卡".encode("utf-8-sig") + b" \xe6\x98")
    github.fail(502)
    async with github.connect() as client:
        assert await client.attachment(url, 1000) == "CUDA error: 显卡 \ufffd"
    assert [seen.authorization for seen in github.requests] == [None] * 3


async def test_an_attachment_that_is_too_large_binary_or_missing_is_left(github):
    async with github.connect() as client:
        assert await client.attachment(github.attach("fits.log", "x" * 100), 100) == "x" * 100
        assert await client.attachment(github.attach("large.log", "x" * 101), 100) is None
        assert await client.attachment(github.attach("core.log", b"ELF\0"), 100) is None
        assert await client.attachment(f"{github.url}/user-attachments/files/1/gone.log", 100) is None


async def test_only_githubs_attachment_addresses_are_visited(github):
    url = github.attach("train.log", "text")
    elsewhere = [
        url.replace(github.url, github.storage_url),
        url.replace("http://", "http://user:password@"),
        f"{github.url}/user-attachments/files/1/../../../user",
        f"{github.url}/user-attachments/files/1/%2e%2e%2f%2e%2e%2fuser",
        f"{github.url}/repos/example/project",
        "train.log",
        "http://[",
    ]
    async with github.connect() as client:
        assert [await client.attachment(address, 100) for address in elsewhere] == [None] * len(elsewhere)
        assert github.requests == []
        assert await client.attachment(github.attach("away.log", "text", origin=github.storage_url), 100) is None
    assert [seen.status for seen in github.requests] == [302]


async def test_a_picture_is_read_only_from_github_without_the_token_and_within_its_limit(github):
    url, away = github.attach(None, b"\x89PNG"), github.attach(None, b"\x89PNG", origin=github.storage_url)
    unread = [away, url.replace(github.url, github.storage_url), github.attach("train.log", "text")]
    async with github.connect() as client:
        assert (await client.image(url, 4), await client.image(url, 3)) == (b"\x89PNG", None)
        assert [await client.image(address, 100) for address in unread] == [None] * 3
    assert [seen.authorization for seen in github.requests] == [None] * 5


async def test_a_download_reaches_storage_without_the_token_and_within_its_limit(github):
    address = github.store(URL(github.store(b"PK\0\xff")), github.url)
    async with github.connect(token=None) as client:
        assert await client.plain.download(address, 4, may_visit=lambda url: True) == b"PK\0\xff"
        with pytest.raises(TooLarge, match="larger than 3 bytes"):
            await client.plain.download(address, 3, may_visit=lambda url: True)


@pytest.mark.parametrize(
    ("api", "graphql", "site"),
    [
        ("https://api.github.test", "https://api.github.test/graphql", "https://github.test"),
        ("https://api.corp.ghe.test", "https://api.corp.ghe.test/graphql", "https://corp.ghe.test"),
        ("https://api.corp.test:8443/api/v3", "https://api.corp.test:8443/api/graphql", "https://api.corp.test:8443"),
    ],
)
def test_addresses_follow_from_the_apis(api, graphql, site):
    addresses = Addresses(api)
    assert (addresses.graphql, addresses.web) == (URL(graphql), URL(site))
    assert addresses.is_attachment(f"{site}/example/project/files/12/log.txt")
    assert addresses.stores_attachments(URL(f"https://media.{URL(site).host}/12"))
    assert not addresses.stores_attachments(URL(f"http://media.{URL(site).host}/12"))
    assert not addresses.stores_attachments(URL(f"https://not{URL(site).host}/12"))


@pytest.mark.parametrize("url", ["127.0.0.1/api/v3", "ftp://127.0.0.1", "http://user:secret@127.0.0.1"])
def test_a_malformed_api_address_is_refused(github, url):
    with pytest.raises(ValidationError, match="expected an address like"):
        github.settings(github_api_url=url)


async def test_an_attachment_from_powershell_is_read(github):
    async with github.connect() as client:
        url = github.attach("train.log", "CUDA error: out of memory\r\n".encode("utf-16"))
        assert await client.attachment(url, 1000) == "CUDA error: out of memory\r\n"
