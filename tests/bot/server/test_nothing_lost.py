"""500 deliveries, repeated and out of order, to a server that is killed at random while GitHub fails in every way."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bot.server.reports import BODY, TITLE

pytestmark = pytest.mark.extended

SEED = 5
DELIVERIES = 500
ISSUES = 100
KILLS = 8


def deliveries_about(github, issues, chance):
    """Each issue's opening, then repeats of those and later events with IDs of their own, all shuffled."""
    opened = [github.event("issues", "opened", issue) for issue in issues]
    comments = [issue.comment("Same here.", author="bystander") for issue in chance.sample(issues, ISSUES // 2)]
    later = [github.event("issue_comment", "created", comment) for comment in comments]
    later += [github.event("issues", "edited", issue) for issue in chance.choices(issues, k=ISSUES)]
    deliveries = opened + later
    deliveries += chance.choices(deliveries, k=DELIVERIES - len(deliveries))
    chance.shuffle(deliveries)
    return deliveries


def break_in_every_way(github):
    anywhere = [(500, None), (502, None), (503, 0), (403, None), (403, 0), (429, None), (429, 0)]
    anywhere += [("drop", None), ("expire", None)]
    faults = [github.fail(what, rate=0.005, seed=seed, retry_after=wait) for seed, (what, wait) in enumerate(anywhere)]
    faults += [github.fail(what, on="POST /comments", skip=20, retry_after=1) for what in (403, 429)]
    for seed, what in enumerate(["hang", "drop", 502]):
        faults.append(github.fail(what, on="POST /comments", stored=True, rate=0.1, times=4, seed=seed))
    return faults


def kill_at_random(running, github, sending, chance):
    """In the middle of taking deliveries, of reading from GitHub, or of writing to it."""
    # Eight jobs can post while the model loads, so only a later write finds the server in full swing.
    progress, most = chance.choice(
        [
            (lambda: len(github.attempts), 30),
            (lambda: len(github.requests), 200),
            *[(lambda: len(github.writes), 25)] * 2,
        ]
    )
    moment = progress() + chance.randint(1, most)

    def idle():
        return all(sent.done() for sent in sending) and not running.metric("gpu_triage_queue_depth")

    running.wait_for(lambda: progress() >= moment or idle(), "the moment to kill")
    running.kill()


def test_every_issue_ends_with_exactly_one_comment(github, server):
    chance = random.Random(SEED)
    patient = {"job_attempts": 100, "job_retry_seconds": 0.01, "github_timeout": 3, "hourly_cap": ISSUES}
    running = server(github.env(app=True), mode="auto", backfill=False, **patient)
    github.webhook_url = f"{running.url}/webhook"
    running.wait_for(lambda: running.metric("gpu_triage_jobs_total", kind="catch-up"), "the first catch-up")
    # Catching up would hide a job that was lost, so from here on GitHub lists nothing as changed.
    repo = github.repo(has_issues=False, has_discussions=False)
    issues = [repo.issue(f"{TITLE} ({number})", BODY) for number in range(ISSUES)]
    unsent = deliveries_about(github, issues, chance)
    faults = break_in_every_way(github)

    with ThreadPoolExecutor(8) as senders:
        for kills_left in range(KILLS, -1, -1):
            share = len(unsent) // (kills_left + 1)
            sending = {senders.submit(github.deliver, delivery): delivery for delivery in unsent[:share]}
            if kills_left:
                kill_at_random(running, github, sending, chance)
            # What was answered 202 is the server's to keep. GitHub knows that the rest failed.
            unsent = unsent[share:] + [delivery for sent, delivery in sending.items() if sent.result() != 202]
            if kills_left:
                running.start()

    assert unsent == []
    running.wait_idle()
    assert [len(issue.bot_comments) for issue in issues] == [1] * ISSUES
    assert running.metric("gpu_triage_failed_jobs") == 0
    assert [fault for fault in faults if not fault.hits] == []
