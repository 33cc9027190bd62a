"""Drives a real server process from the outside. See the `server` fixture."""

import hmac
import json
import os
import resource
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

from prometheus_client.parser import text_string_to_metric_families

from tests.forked import Forked

PATIENCE = 300  # seconds; a loaded machine takes minutes to export the model


def wait_for(condition, what, timeout=PATIENCE):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return value


def signed_headers(secret, event, body, delivery=None):
    return {
        "Content-Type": "application/json",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
        "X-Hub-Signature-256": "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex(),
    }


class Answer(NamedTuple):
    status: int
    text: str

    def json(self):
        return json.loads(self.text)


class Server:
    def __init__(self, data, env=None, *, forked=True, **settings):
        """A `forked` server saves the seconds of a cold start."""
        self.data = data
        self.env = {"OMP_NUM_THREADS": "1", **(env or {})}
        self.env |= {f"GPU_TRIAGE_{name.upper()}": str(value) for name, value in settings.items()}
        self.port = 0
        self._forked = forked
        self._log = data.with_name(f"{data.name}-{uuid.uuid4().hex[:6]}.log")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        print(*self.lines[-30:], f"The whole log is {self._log}", sep="", file=sys.stderr)  # shown if a test failed

    @property
    def lines(self):
        """Its stderr, from every start."""
        return self._log.read_text(encoding="utf-8").splitlines(keepends=True)

    def start(self):
        """Returns once it listens. A restart keeps the port, as GitHub's redeliveries need."""
        words, env = ["--data", str(self.data), "serve", "--port", str(self.port)], {**os.environ, **self.env}
        with self._log.open("ab", buffering=0) as log:
            if self.lines and not self.lines[-1].endswith("\n"):  # a kill can cut a write short
                log.write(b" [cut]\n")
            seen = len(self.logged("listening"))
            if self._forked:
                self.process = Forked(words, env, stderr=self._log)
            else:
                self.process = subprocess.Popen([sys.executable, "-m", "bot", *words], env=env, stderr=log)
        try:
            self.url = self.wait_for(lambda: self.logged("listening")[seen:], "the server to listen")[0]["url"]
        except BaseException:
            self.kill()
            raise
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.wait_exit()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.wait_exit()

    @contextmanager
    def disk_full(self):
        """No file of the server takes a write meanwhile."""
        usual = resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
        try:
            yield
        finally:
            resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, usual)

    def wait_exit(self):
        return self.process.wait(PATIENCE)

    def wait_for(self, condition, what):
        def met():
            assert self.process.poll() is None, "the server exited:\n" + "".join(self.lines[-20:])
            return condition()

        return wait_for(met, what)

    def wait_ready(self):
        self.wait_for(lambda: self.get("/readyz").status == 200, "readiness")

    def wait_idle(self):
        self.wait_for(lambda: self.metric("gpu_triage_queue_depth") == 0, "the queue to empty")

    def logged(self, message=None):
        records = (json.loads(line) for line in self.lines if line.startswith("{") and line.endswith("}\n"))
        return [record for record in records if message in (None, record["message"])]

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def request(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.read().decode())
        finally:
            connection.close()

    def get(self, path):
        return self.request("GET", path)

    def deliver(self, event, payload, delivery=None):
        body = json.dumps(payload).encode()
        headers = signed_headers(self.env["GPU_TRIAGE_WEBHOOK_SECRET"], event, body, delivery)
        return self.request("POST", "/webhook", body, headers)
