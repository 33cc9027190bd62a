"""The webhook of a real server. It has no GitHub credentials, so its jobs stay stored and can be counted."""

import hmac
import json
from pathlib import Path
from urllib.parse import urlencode

import pytest

from bot.server.web.webhook import MAX_BODY_BYTES
from tests.server import Server, signed_headers

SECRET = "a secret of the tests"
OPENED = {"action": "opened", "issue": {"number": 1}, "repository": {"full_name": "example/project"}}
BODY = json.dumps(OPENED).encode()
EXAMPLES = Path(__file__).parents[3] / ".tools/node_modules/@octokit/webhooks-examples/api.github.com/index.json"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), webhook_secret=SECRET) as running:
        yield running


def post(running, body=BODY, event="issues", delivery=None, **changes):
    """Returns the status, and how many jobs it added."""
    headers = signed_headers(SECRET, event, body, delivery) | {k.replace("_", "-"): v for k, v in changes.items()}
    before = running.metric("gpu_triage_queue_depth")
    answer = running.request("POST", "/webhook", body, {name: value for name, value in headers.items() if value})
    return answer.status, running.metric("gpu_triage_queue_depth") - before


def test_it_listens_on_loopback_and_is_alive(running):
    assert running.url.startswith("http://127.0.0.1:")
    assert running.get("/healthz").json() == {"status": "ok"}


def test_a_delivery_is_stored_once_however_often_it_comes(running):
    assert post(running, delivery="the-same") == (202, 1)
    assert post(running, delivery="the-same") == (202, 0)


def test_a_refused_delivery_can_be_sent_again(running):
    assert post(running, delivery="refused-first", X_Hub_Signature_256=None) == (401, 0)
    assert post(running, delivery="refused-first") == (202, 1)


def test_a_ping_gets_200_and_an_event_of_no_interest_202(running):
    assert post(running, b'{"zen": "Hello."}', "ping") == (200, 0)
    assert post(running, b'{"action": "created"}', "star") == (202, 0)


def test_a_form_encoded_delivery_is_read_too(running):
    form = urlencode({"payload": BODY}).encode()
    assert post(running, form, Content_Type="application/x-www-form-urlencoded") == (202, 1)


def test_half_a_surrogate_pair_in_a_report_is_no_fault(running):
    assert post(running, json.dumps(OPENED | {"issue": {"number": 1, "body": "\ud83d"}}).encode()) == (202, 1)


@pytest.mark.parametrize("signature", [None, "sha256=", "sha256=" + "0" * 64, "sha256=" + "é" * 64])
def test_a_bad_or_missing_signature_gets_401(running, signature):
    sha1 = "sha1=" + hmac.digest(SECRET.encode(), BODY, "sha1").hex()
    assert post(running, X_Hub_Signature_256=signature, X_Hub_Signature=sha1) == (401, 0)


def test_the_signature_is_checked_before_the_body_is_parsed(running):
    assert post(running, b"{", X_Hub_Signature_256="sha256=" + "0" * 64) == (401, 0)


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b"{}", b"\xff", b"[" * 200_000, BODY.replace(b"1", b"9" * 30)],
    ids=lambda body: repr(body[:12]),
)
def test_a_malformed_body_gets_400(running, body):
    assert post(running, body) == (400, 0)


@pytest.mark.parametrize("header", ["X_GitHub_Event", "X_GitHub_Delivery"])
def test_a_missing_header_gets_400(running, header):
    assert post(running, **{header: None}) == (400, 0)


def test_a_body_of_25_megabytes_is_taken(running):
    assert post(running, json.dumps(OPENED | {"padding": "x" * 25 * 2**20}).encode()) == (202, 1)


def test_a_larger_body_is_refused_before_it_is_sent(running):
    assert post(running, Content_Length=str(MAX_BODY_BYTES + 1)) == (413, 0)


def test_a_second_server_on_the_same_folder_is_refused(running, cli):
    done = cli("--data", running.data, "serve", "--port", 0, ok=False)
    assert "Another server is using" in done.stderr


def test_a_port_in_use_is_named(running, cli):
    assert f"Cannot listen on 127.0.0.1:{running.port}" in cli("serve", "--port", running.port, ok=False).stderr


@pytest.mark.extended
def test_every_published_example_payload_is_accepted(running):
    examples = [(event["name"], each) for event in json.loads(EXAMPLES.read_bytes()) for each in event["examples"]]
    answers = [(name, running.deliver(name, payload)) for name, payload in examples]
    assert [(name, answer) for name, answer in answers if answer.status != (200 if name == "ping" else 202)] == []
    stored = {name for name, answer in answers if answer.json()["outcome"] == "accepted"}
    assert stored >= {"issues", "issue_comment", "discussion", "discussion_comment", "installation", "repository"}


def test_with_no_secret_and_no_model_the_webhook_refuses_everything_and_the_rest_runs(server, tmp_path):
    running = server(model=tmp_path / "no-such-model")
    for secret in ("", "None", SECRET):
        answer = running.request("POST", "/webhook", b"{}", signed_headers(secret, "ping", b"{}"))
        assert answer.status == 401
        assert "GPU_TRIAGE_WEBHOOK_SECRET is not set" in answer.text
    assert [running.get(path).status for path in ("/", "/healthz", "/readyz")] == [200, 200, 503]
    assert running.metric("gpu_triage_deliveries_total", outcome="unauthorized") == 3
    running.wait_for(lambda: running.get("/readyz").json()["model"] == "failed", "the model to fail")
    assert running.stop() == 0
