"""`POST /webhook`: check the signature, store a job, answer. Nothing here waits for GitHub or the model."""

import asyncio
import hmac
import json
import logging
import re
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from urllib.parse import parse_qs

from aiohttp import web
from pydantic import ValidationError
from sqlalchemy.exc import SQLAlchemyError

from bot.server.jobs import Jobs
from bot.server.jobs.events import Ignored, job_for
from bot.server.jobs.kinds import Job
from bot.server.metrics import Metrics
from bot.settings import Settings
from knowledge.base import describe_invalid

log = logging.getLogger(__name__)

# GitHub sends up to 25 MB, which this covers whichever megabyte is meant.
MAX_BODY_BYTES = 26 * 2**20
# Up to here, hashing and parsing take under a millisecond, less than handing them to a thread.
_INLINE_BYTES = 100_000
# Answering before GitHub's 10 s are up leaves the reason on its delivery page.
_STORE_SECONDS = 9

_SIGNATURE = re.compile(r"sha256=[0-9a-f]{64}")
_IDENTIFIER = re.compile(r"[A-Za-z0-9_.:-]{1,100}")


class Refused(Exception):
    def __init__(self, status: HTTPStatus, outcome: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.outcome = outcome


class Webhook:
    def __init__(
        self, jobs: Jobs, hide_at_once: Callable[[Job], Awaitable[None]], metrics: Metrics, settings: Settings
    ) -> None:
        self._jobs = jobs
        self._hide_at_once = hide_at_once
        self._metrics = metrics
        self._settings = settings

    async def receive(self, request: web.Request) -> web.Response:
        with self._metrics.acknowledge_seconds.time():
            try:
                return await self._accept(request)
            except Refused as refusal:
                self._metrics.deliveries.labels(refusal.outcome).inc()
                log.warning("delivery refused", extra={"reason": refusal.outcome, "error": str(refusal)})
                return web.json_response({"error": str(refusal)}, status=refusal.status)

    async def _accept(self, request: web.Request) -> web.Response:
        if not self._settings.webhook_secret:
            raise _unauthorized("GPU_TRIAGE_WEBHOOK_SECRET is not set, so every delivery is refused.")
        if not _SIGNATURE.fullmatch(request.headers.get("X-Hub-Signature-256", "")):
            raise _unauthorized("X-Hub-Signature-256 is missing or malformed.")
        secret = self._settings.webhook_secret.get_secret_value()
        body = await _read(request)
        if len(body) <= _INLINE_BYTES:
            job = self._decide(request, body, secret)
        else:
            job = await asyncio.to_thread(self._decide, request, body, secret)
        event, delivery = _header(request, "X-GitHub-Event"), _header(request, "X-GitHub-Delivery")
        if isinstance(job, Ignored):
            outcome, detail = "ignored", {"reason": job.reason}
        else:
            await self._store(job, delivery)
            outcome, detail = "accepted", {"subject": job.subject}
        self._metrics.deliveries.labels(outcome).inc()
        log.info(f"delivery {outcome}", extra={"event": event, "delivery": delivery, **detail})
        status = HTTPStatus.OK if event == "ping" else HTTPStatus.ACCEPTED
        return web.json_response({"outcome": outcome, **detail}, status=status)

    def _decide(self, request: web.Request, body: bytes, secret: str) -> Job | Ignored:
        # Not gidgethub's check, which also takes SHA-1.
        expected = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
        if not hmac.compare_digest(expected, request.headers["X-Hub-Signature-256"]):
            raise _unauthorized("The signature does not match; check the webhook's secret.")
        payload = _parse(body, request.content_type)
        try:
            return job_for(_header(request, "X-GitHub-Event"), payload, self._settings.serves)
        except ValidationError as error:
            raise _malformed(f"The payload does not fit its event: {describe_invalid(error)}") from None

    async def _store(self, job: Job, delivery: str) -> None:
        try:
            async with asyncio.timeout(_STORE_SECONDS):
                await asyncio.gather(self._hide_at_once(job), self._jobs.enqueue(job, delivery))
        except (SQLAlchemyError, TimeoutError):
            log.exception("could not store a job", extra={"delivery": delivery})
            raise Refused(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", "The job could not be stored.") from None


async def _read(request: web.Request) -> bytes:
    too_large = Refused(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too-large", f"The body is over {MAX_BODY_BYTES // 2**20} MiB."
    )
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        return await request.clone(client_max_size=MAX_BODY_BYTES).read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (ConnectionError, web.RequestPayloadError):
        raise _malformed("The body was cut short or wrongly encoded.") from None


def _parse(body: bytes, content_type: str) -> object:
    try:
        if content_type == "application/x-www-form-urlencoded":
            return json.loads(parse_qs(body.decode())["payload"][0])
        return json.loads(body)
    except (ValueError, KeyError, RecursionError):
        raise _malformed("The body is neither JSON nor a form with JSON as its `payload`.") from None


def _header(request: web.Request, name: str) -> str:
    value = request.headers.get(name, "")
    if not _IDENTIFIER.fullmatch(value):
        raise _malformed(f"{name} is missing or malformed.")
    return value


def _unauthorized(message: str) -> Refused:
    return Refused(HTTPStatus.UNAUTHORIZED, "unauthorized", message)


def _malformed(message: str) -> Refused:
    return Refused(HTTPStatus.BAD_REQUEST, "malformed", message)
