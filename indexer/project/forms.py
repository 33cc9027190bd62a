"""A project's issue forms and Markdown templates: what each asks of a reporter."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

MAX_FORM_CHARS = 64_000
MOST_BRACKETS = 500  # nested ones take YAML quadratic time

_PATH = re.compile(r"(?:\.github/|docs/)?issue_template(?:/(?!config\.)[^/]+\.(?:ya?ml|md)|\.md)", re.I)
_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?)\n---[ \t]*\n", re.S)
_LABEL = re.compile(r"^(?:#{1,6} +(.+)|\*\*([^*\n]+)\*\*:?[ \t]*)$", re.M)


@dataclass(frozen=True)
class Field:
    label: str
    description: str
    required: bool
    prefilled: str = ""  # what stands in the report if its author writes nothing


@dataclass(frozen=True)
class Form:
    path: str
    name: str
    title: str  # how the title of such an issue begins
    labels: tuple[str, ...]
    fields: tuple[Field, ...]


def is_form(path: str) -> bool:
    return bool(_PATH.fullmatch(path))


@lru_cache(maxsize=256)
def read_form(path: str, text: str) -> Form | None:
    """None for a file that GitHub would not show either."""
    if len(text) > MAX_FORM_CHARS or text.count("[") + text.count("{") > MOST_BRACKETS:
        return None
    if path.lower().endswith(".md"):
        front = _FRONT_MATTER.match(text)
        about = _mapping(front[1]) if front else {}
        parts = _LABEL.split(text[front.end() :] if front else text)[1:]
        fields = [
            Field((heading or bold).strip("*: "), below.strip(), required=False, prefilled=below.strip())
            for heading, bold, below in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        ]
    else:
        about = _mapping(text)
        fields = [field for item in _list(about.get("body")) if (field := _field(item))]
    listed = _list(about.get("labels")) or _words(about, "labels").split(",")
    labels = tuple(label.strip() for label in listed if isinstance(label, str) and label.strip())
    return Form(path, _words(about, "name"), _words(about, "title"), labels, tuple(fields)) if fields else None


def _field(item: object) -> Field | None:
    if not isinstance(item, dict) or item.get("type") not in ("textarea", "input", "dropdown"):
        return None
    attributes, validations = item.get("attributes"), item.get("validations")
    if not isinstance(attributes, dict) or not (label := _words(attributes, "label")):
        return None
    description = "\n".join(filter(None, [_words(attributes, "description"), _words(attributes, "placeholder")]))
    required = isinstance(validations, dict) and validations.get("required") is True
    return Field(label, description, required, _words(attributes, "value"))


def _mapping(text: str) -> dict[Any, Any]:
    try:
        # Anchors let a few lines stand for gigabytes, and GitHub's forms have none.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            return {}
        loaded = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError):
        return {}
    return loaded if isinstance(loaded, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _words(mapping: dict[Any, Any], key: str) -> str:
    return value.strip() if isinstance(value := mapping.get(key), str) else ""
