import json
import logging
import sys

from aiohttp.http_exceptions import LineTooLong

from bot.server.logs import JsonFormatter, secrets_of
from bot.settings import Settings


def formatted(error, message="failed", **extra):
    settings = Settings(webhook_secret="plain words", database_url="postgresql://triage:p%40ssw0rd@localhost/triage")
    try:
        raise error
    except Exception:
        record = logging.makeLogRecord({"msg": message, "levelname": "ERROR", "exc_info": sys.exc_info(), **extra})
    return JsonFormatter(secrets_of(settings)).format(record)


def test_a_record_is_one_line_of_json_with_its_fields():
    line = formatted(ValueError("bad"), "two\nlines", attempt=2, reason=None)
    record = json.loads(line)
    assert "\n" not in line
    assert (record["level"], record["message"], record["attempt"]) == ("error", "two\nlines", 2)
    assert record["error"].endswith("ValueError: bad")
    assert "reason" not in record


def test_no_secret_reaches_the_message_a_field_or_the_traceback():
    secrets = ["plain words", "p@ssw0rd", "ghs_" + "x9Yz" * 9]
    text = " and ".join(secrets)
    line = formatted(ValueError(text), text, detail={"nested": text})
    assert [secret for secret in secrets if secret in line] == []


def test_an_overlong_address_is_not_quoted():
    assert json.loads(formatted(LineTooLong(b"/?q=my+pasted+log", 8190)))["error"] == "LineTooLong"
