"""A request that cannot be answered, in words that both a page and the API can show."""

from http import HTTPStatus


class Refusal(Exception):
    """`message` is for the visitor. It never repeats what they sent, which may be a secret.

    The API gives `detail` in its place, if there is one.
    """

    def __init__(self, status: int, message: str, *, detail: str = "", headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.detail = detail or message
        self.headers = headers or {}

    @property
    def code(self) -> str:
        return _CODES.get(self.status) or HTTPStatus(self.status).phrase.lower().replace(" ", "-")


# Spelt out where Python's phrase is unhelpful, or differs between its versions.
_CODES = {400: "invalid-request", 413: "too-large", 429: "rate-limited", 500: "internal-error", 503: "busy"}
