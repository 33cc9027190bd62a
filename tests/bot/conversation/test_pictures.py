"""A report's screenshots, on their way from GitHub to a language model."""

import base64

import pytest

from tests.bot.conversation.reports import said
from tests.bot.conversation.test_model import BROKEN, REPLY
from tests.scripted_model import answer

PNG, JPEG = b"\x89PNG\r\n\x1a\n first", b"\xff\xd8\xff\xe0 second"


def pictures(request):
    parts = [
        part for message in request["messages"] if isinstance(message["content"], list) for part in message["content"]
    ]
    addresses = [part["image_url"]["url"].partition(";base64,") for part in parts if part["type"] == "image_url"]
    return [(kind.removeprefix("data:"), base64.b64decode(data)) for kind, _, data in addresses]


@pytest.fixture
def report(github, project):
    def with_pictures(first=PNG, second=JPEG, text=BROKEN):
        one, other = github.attach(None, first), github.attach(None, second)
        body = f'{text}\n\n![Image]({one})\n\n<img width="812" height="90" alt="Image" src="{other}" />'
        return project.issue("Cannot load a sharded model", body)

    return with_pictures


@pytest.mark.parametrize("text", [BROKEN, "It crashes:"])
async def test_both_ways_of_embedding_one_reach_it(start_bot, report, llm, text):
    await (await start_bot(**llm.settings))(issue := report(text=text))
    assert (pictures(llm.requests[0]), said(issue)) == ([("image/png", PNG), ("image/jpeg", JPEG)], [REPLY])


@pytest.mark.parametrize("status", [400, 500])
async def test_a_model_that_refuses_them_still_answers(start_bot, report, llm, status):
    llm.otherwise = lambda request: status if pictures(request) else answer()
    await (await start_bot(**llm.settings))(issue := report())
    assert (bool(pictures(llm.requests[0])), said(issue)) == (True, [REPLY])


@pytest.mark.parametrize("first", [b"<svg/>", PNG * 300_000], ids=["no picture", "too large"])
async def test_what_cannot_be_sent_is_left_out(start_bot, report, llm, first):
    await (await start_bot(**llm.settings))(issue := report(first))
    assert (pictures(llm.requests[0]), said(issue)) == ([("image/jpeg", JPEG)], [REPLY])


async def test_a_setting_sends_none(start_bot, report, github, llm):
    await (await start_bot(**llm.settings, llm_images=0))(report())
    assert pictures(llm.requests[0]) == []
    assert not [seen for seen in github.requests if "user-attachments" in seen.path]
