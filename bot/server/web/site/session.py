"""A maintainer's session: a cookie signed with the token, so that every replica accepts it. Only its end is stored."""

import hashlib
import secrets
import time
from datetime import UTC, datetime, timedelta

from itsdangerous import BadSignature, Signer, TimestampSigner
from pydantic import SecretStr

from bot.state.sign_outs import SignOuts

COOKIE = "gpu_triage_session"
LIFETIME_SECONDS = 12 * 3600  # a working day


class Sessions:
    """`is_open` and `close` block."""

    def __init__(self, token: SecretStr, sign_outs: SignOuts) -> None:
        self._sign_outs = sign_outs
        self._token = _bytes(token.get_secret_value().strip())
        self._cookies = TimestampSigner(self._token, "session", digest_method=hashlib.sha256)
        self._forms = Signer(self._token, "form", digest_method=hashlib.sha256)

    def open(self, offered_token: str) -> str | None:
        """A new session, if the token is right."""
        if not secrets.compare_digest(_bytes(offered_token.strip()), self._token):
            return None
        return self._cookies.sign(secrets.token_hex(8)).decode()

    def is_open(self, session: str) -> bool:
        try:
            _, opened = self._cookies.unsign(_bytes(session), return_timestamp=True)
        except BadSignature:
            return False
        # The library's `max_age` would also refuse a cookie from a replica whose clock is a second ahead.
        return time.time() - opened.timestamp() < LIFETIME_SECONDS and not self._sign_outs.has(_name(session))

    def close(self, session: str) -> None:
        """Ends an open session, for every copy of its cookie."""
        self._sign_outs.add(_name(session), datetime.now(UTC) + timedelta(seconds=LIFETIME_SECONDS))

    def form_key(self, session: str) -> str:
        """Goes into each form. Another site can make a browser send the cookie, but cannot read this."""
        return self._forms.get_signature(_name(session)).decode()

    def owns_form(self, session: str, key: str) -> bool:
        return self._forms.verify_signature(_name(session), _bytes(key))


def _name(session: str) -> str:
    """Base64 has several spellings of one signature, so a session is known by what was signed."""
    return session.partition(".")[0]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
