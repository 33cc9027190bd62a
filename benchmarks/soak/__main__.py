"""Sends seeded deliveries to two replicas on PostgreSQL through faults and kills, and checks what is left.

The servers are the real processes, with the real model, against the tests' fake GitHub. The seed fixes the traffic
and the order of mishaps; what each one interrupts depends on timing. It exits with status 1 if anything went wrong.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psycopg

from benchmarks.soak import model
from benchmarks.soak.audit import audit
from benchmarks.soak.cluster import Cluster
from benchmarks.soak.mishaps import Mishaps, break_github
from benchmarks.soak.traffic import Traffic
from tests.fake_github.fake import FakeGitHub
from tests.postgres import running_postgres
from tests.scripted_model import ScriptedModel
from tests.server import Server

BATCH = 25  # deliveries that are shuffled and sent together
ROUND = 1000  # deliveries in which each mishap happens
MOST_WAITING = 60  # jobs; sending waits for them, so that mishaps strike all through the work
PATIENCE = 300  # seconds in which no job ends, after which the rest count as stuck
RECOVERIES = (
    "job will be tried again",
    "job put off",
    "took over a dead replica's jobs",
    "queued a stranded job again",
)

# Shorter waits than the defaults, but for the 15 s before a takeover. The cap is left to one repository's own file.
SETTINGS = {
    "mode": "auto",
    "backfill": False,
    "hourly_cap": 100_000,
    "site_rate_limit": 0,
    "job_retry_seconds": 0.5,
    "github_timeout": 10,
    "github_write_interval": 0.05,
}


def send_all(traffic: Traffic, cluster: Cluster, mishaps: Mishaps, deliveries: int, chance: random.Random) -> None:
    with ThreadPoolExecutor(8) as senders:

        def send_batch() -> None:
            batch = [traffic.next() for _ in range(min(BATCH, deliveries - traffic.counts.total()))]
            chance.shuffle(batch)
            list(senders.map(cluster.send, batch))

        while traffic.counts.total() < deliveries:
            for mishap in (each_round := mishaps.round()):
                end = min(traffic.counts.total() + min(ROUND, deliveries) // len(each_round), deliveries)
                send_batch()
                for _ in mishap():
                    send_batch()
                mishaps.look_for_leaks()
                cluster.resend()
                while traffic.counts.total() < end:
                    cluster.wait_for_room(MOST_WAITING)
                    send_batch()
            print(
                f"{traffic.counts.total()} deliveries sent; jobs: {dict(cluster.jobs())}", file=sys.stderr, flush=True
            )


def soak(github: FakeGitHub, traffic: Traffic, cluster: Cluster, deliveries: int, seed: int) -> bool:
    for delivery in traffic.solved_cases():
        cluster.send(delivery)
    cluster.wait_until_idle(PATIENCE)
    start, faults = time.monotonic(), break_github(github, seed)
    mishaps = Mishaps(github, traffic, cluster, random.Random(seed + 1))
    send_all(traffic, cluster, mishaps, deliveries, random.Random(seed + 2))
    while not cluster.resend():
        time.sleep(1)
    cluster.wait_until_idle(PATIENCE)

    failures = audit(traffic, cluster)
    failures["private cases shown"] += mishaps.leaks
    failures["ready without writes"] = ["/readyz said 200"] * mishaps.counts.pop("ready without writes", 0)
    failures["requests that break GitHub's description"] = github.violations
    logged = Counter(line["message"] for replica in cluster.replicas for line in replica.logged())
    removed = sum(node.deleted and node.author == github.APP_LOGIN for node in list(github.nodes.values()))
    print(f"{deliveries} deliveries in {time.monotonic() - start:.0f} s, seed {seed}: {dict(traffic.counts)}")
    print(f"Sent again after a failure: {cluster.refused}. Requests to GitHub: {len(github.requests)}.")
    print(f"GitHub's faults: { {name: fault.hits for name, fault in faults.items()} }")
    print(f"Mishaps: {dict(mishaps.counts)}")
    print(f"Recoveries: { {name: logged[name] for name in RECOVERIES} }; late doubles removed: {removed}")
    print(f"Comments: {sum(len(each.bot_comments) for each in traffic.failures + traffic.wishes)}")
    for name, cases in failures.items():
        print(f"{len(cases):6} {name}", *cases[:5])
    return not any(failures.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deliveries", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--logs", type=Path, help="A folder in which to keep the replicas' logs.")
    parser.add_argument("--llm", action="store_true", help="Add a language model that is slow and often fails.")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.logs or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        github = stack.enter_context(FakeGitHub(folder).running())
        url = f"{stack.enter_context(running_postgres())}/postgres"
        traffic = Traffic(github, random.Random(options.seed))
        env = github.env(app=True)
        settings, turns = SETTINGS | {"database_url": url}, None
        if options.llm:
            scripted = stack.enter_context(ScriptedModel())
            settings |= scripted.settings | model.SETTINGS
            turns = model.make_unreliable(scripted, random.Random(options.seed + 4))
        replicas = [Server(folder / name, env, forked=True, **settings) for name in ("one", "two")]
        for replica in replicas:
            replica.start()
            stack.callback(replica.kill)
            replica.wait_ready()
        database = stack.enter_context(psycopg.connect(url, autocommit=True))
        cluster = Cluster(replicas, database, random.Random(options.seed + 3))
        cluster.wait_until_idle(PATIENCE)
        passed = soak(github, traffic, cluster, options.deliveries, options.seed)
    if turns is not None:
        print(f"The model's turns: {dict(turns)}")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
