"""The OpenAPI document, made from the table of operations that also makes the routes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal, cast, get_type_hints

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from bot.server.web.site.api.models import ErrorResponse
from bot.server.web.site.context import Site

_REFUSALS = {
    400: "A parameter or the body is invalid.",
    404: "There is no such public case, project or known fix.",
    408: "The body took too long to arrive.",
    413: "The text is over the size limit.",
    429: "Too many requests from this address; see Retry-After.",
    503: "The service is busy; see Retry-After.",
}


@dataclass(frozen=True)
class Operation:
    """A route, whose models are the annotations of `answer(site, asked)`."""

    name: str
    method: Literal["GET", "POST"]
    path: str
    summary: str
    answer: Callable[[Site, Any], BaseModel]

    @property
    def takes(self) -> type[BaseModel]:
        """The JSON body of a POST, and the path and query parameters of a GET."""
        return cast(type[BaseModel], get_type_hints(self.answer)["asked"])

    @property
    def gives(self) -> type[BaseModel]:
        return cast(type[BaseModel], get_type_hints(self.answer)["return"])


def document(operations: Sequence[Operation]) -> dict[str, Any]:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(ErrorResponse, "serialization")]
    models += [(operation.gives, "serialization") for operation in operations]
    models += [(operation.takes, "validation") for operation in operations if operation.method == "POST"]
    references, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")
    content = {model: {"application/json": {"schema": schema}} for (model, _), schema in references.items()}
    paths: dict[str, dict[str, Any]] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _describe(operation, content)
    return {
        "openapi": "3.1.0",
        "info": {"title": "gpu-triage", "version": version("gpu-triage")},
        "servers": [{"url": "../"}],  # relative to this document, and so right behind any proxy
        "paths": paths,
        "components": {"schemas": schemas["$defs"]},
    }


def _describe(operation: Operation, content: dict[Any, Any]) -> dict[str, Any]:
    looks_up = not {"id", "project"}.isdisjoint(operation.takes.model_fields)
    statuses = [400, 413, 429, 503] + [404] * looks_up + [408] * (operation.method == "POST")
    refusals = {str(n): {"description": _REFUSALS[n], "content": content[ErrorResponse]} for n in sorted(statuses)}
    described: dict[str, Any] = {
        "operationId": operation.name,
        "summary": operation.summary,
        "responses": {"200": {"description": "The answer.", "content": content[operation.gives]}, **refusals},
    }
    if operation.method == "POST":
        return described | {"requestBody": {"required": True, "content": content[operation.takes]}}
    fields = operation.takes.model_json_schema()["properties"]
    return described | {"parameters": [_parameter(name, schema, operation) for name, schema in fields.items()]}


def _parameter(name: str, schema: dict[str, Any], operation: Operation) -> dict[str, Any]:
    required = operation.takes.model_fields[name].is_required()
    description = schema.pop("description")
    place = "path" if f"{{{name}}}" in operation.path else "query"
    return {"name": name, "in": place, "required": required, "description": description, "schema": schema}
