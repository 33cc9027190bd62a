"""Visitors' input, checked against pydantic models."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import parse_qsl

from aiohttp import web
from pydantic import BaseModel, ValidationError

from bot.server.web.site.context import SITE
from bot.server.web.site.limits import read_body, visitor
from bot.server.web.site.refusal import Refusal
from knowledge.base import describe_invalid

M = TypeVar("M", bound=BaseModel)

BYTES_A_REQUEST = 16 * 1024  # reading this much costs about as much as a search
MAX_FIELDS = 64  # several times what any form has
FORM_GROWTH = 4  # a form sends most bytes as three, and a line's end as six
_FORM = web.RequestKey("form", dict[str, str])  # a body can be read only once


def parse(model: type[M], data: Mapping[str, str] | bytes) -> M:
    """Read JSON, or the fields of a form or a query string, where a blank field is one left out."""
    try:
        if isinstance(data, bytes):
            return model.model_validate_json(data.removeprefix(BOM_UTF8), strict=True)
        return model.model_validate({name: value for name, value in data.items() if value.strip()})
    except ValidationError as error:
        if any(problem["loc"] == ("page",) for problem in error.errors()):
            raise Refusal(400, "There is no such page of results. Pages are numbered 1, 2, 3 and so on.") from None
        first = error.errors()[0]
        name = next((part for part in first["loc"] if part in model.model_fields), "one field")
        fault = {"string_too_long": "is too long", "missing": "is missing"}.get(
            first["type"], "is not one that it knows"
        )
        message = f"This page cannot be shown, because the value of “{name}” {fault}."
        raise Refusal(400, message, detail=f"{describe_invalid(error)}.") from None


async def read_paste(request: web.Request, *, growth: int = 1) -> bytes:
    """The body, charged by its size, so that one visitor's long logs cannot fill the queue for everyone."""
    site = request.app[SITE]
    if (body := await read_body(request, growth * site.settings.site_max_bytes)) is None:
        raise _too_large(request)
    # Capped, since the largest paste has to fit in the allowance however low that is.
    cost = min(len(body) // BYTES_A_REQUEST, site.settings.site_rate_limit // 2)
    site.requests.spend(visitor(request, site.settings.trusted_proxies), cost)
    return body


async def read_form(request: web.Request) -> dict[str, str]:
    """A posted form, limited by what was typed and not by its encoding. aiohttp's reader would spool it to disk."""
    if _FORM in request:
        return request[_FORM]
    body = await read_paste(request, growth=FORM_GROWTH)
    if body and request.content_type != "application/x-www-form-urlencoded":
        raise Refusal(415, "Send the form as application/x-www-form-urlencoded.")
    try:
        fields = await asyncio.to_thread(parse_qsl, body.decode(errors="replace"), max_num_fields=MAX_FIELDS)
    except ValueError:
        raise Refusal(400, "The form has too many fields.") from None
    form = {name: value.replace("\r\n", "\n") for name, value in fields}
    if sum(len(value.encode()) for value in form.values()) > request.app[SITE].settings.site_max_bytes:
        raise _too_large(request)
    request[_FORM] = form
    return form


def _too_large(request: web.Request) -> Refusal:
    limit = request.app[SITE].settings.site_max_bytes
    return Refusal(
        413, f"That is more than the limit of {limit:,} bytes. Send the first error and the lines around it."
    )
