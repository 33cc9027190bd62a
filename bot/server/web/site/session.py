"""A maintainer's session: a cookie signed with the token, so that every replica accepts it. Only its end is stored."""

import hmac
import secrets
import time
from datetime import UTC, datetime

from pydantic import SecretStr

from bot.state.sign_outs import SignOuts

COOKIE = "gpu_triage_session"
LIFETIME_SECONDS = 12 * 3600  # a working day


class Sessions:
    """`is_open` and `close` block."""

    def __init__(self, token: SecretStr, sign_outs: SignOuts) -> None:
        self._sign_outs = sign_outs
        self._token = token.get_secret_value().strip()

    def open(self, offered_token: str) -> str | None:
        """A new session, if the token is right. Digests are compared, so that not even its length shows."""
        if not _same(self._sign("token", offered_token.strip()), self._sign("token", self._token)):
            return None
        claim = f"{int(time.time()) + LIFETIME_SECONDS}.{secrets.token_hex(8)}"
        return f"{claim}.{self._sign('session', claim)}"

    def is_open(self, session: str) -> bool:
        claim, _, signature = session.rpartition(".")
        valid = _same(signature, self._sign("session", claim)) and _expiry(session) > time.time()
        return valid and not self._sign_outs.has(claim)

    def close(self, session: str) -> None:
        """Ends an open session, for every copy of its cookie."""
        self._sign_outs.add(session.rpartition(".")[0], datetime.fromtimestamp(_expiry(session), UTC))

    def form_key(self, session: str) -> str:
        """Goes into each form. Another site can make a browser send the cookie, but cannot read this."""
        return self._sign("form", session)

    def owns_form(self, session: str, key: str) -> bool:
        return _same(key, self.form_key(session))

    def _sign(self, purpose: str, text: str) -> str:
        return hmac.new(_bytes(self._token), _bytes(f"{purpose}:{text}"), "sha256").hexdigest()


def _expiry(session: str) -> int:
    return int(session.partition(".")[0])


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(_bytes(one), _bytes(other))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
