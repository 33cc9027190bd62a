"""Structured logs: one JSON object a line on stderr, with no secret in it."""

import json
import logging
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from aiohttp.http import HttpProcessingError
from pydantic import SecretStr
from sqlalchemy import make_url

from bot.settings import Settings
from knowledge.redaction import redact

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    """Whatever a caller passes as `extra` becomes a field."""

    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__()
        self._secrets = tuple(secrets)

    def format(self, record: logging.LogRecord) -> str:
        fields = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, HttpProcessingError):
            fields["error"] = type(error).__name__  # its message quotes the request, which may be a visitor's log
        elif record.exc_info:
            fields["error"] = self.formatException(record.exc_info)
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **fields,
        }
        return json.dumps({name: self._clean(value) for name, value in line.items() if value is not None})

    def _clean(self, value: object) -> object:
        return value if isinstance(value, int | float) else without_secrets(str(value), self._secrets)


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """Hide the operator's own secrets, and whatever else looks like one, such as an installation's token."""
    for secret in secrets:
        text = text.replace(secret, "[redacted]")
    return redact(text)


def secrets_of(settings: Settings) -> Iterator[str]:
    yield from (value.get_secret_value() for _, value in settings if isinstance(value, SecretStr) and value)
    if password := make_url(settings.database).password:
        yield password


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(secrets_of(settings)))
    # Libraries speak only of trouble: their debug output holds queries and headers.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("bot").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)
    # DBOS adds a plain-text handler to its logger unless it has one.
    dbos = logging.getLogger("dbos")
    dbos.handlers, dbos.propagate = [handler], False
