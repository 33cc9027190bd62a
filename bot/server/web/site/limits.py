"""What keeps anonymous visitors from starving the webhook: a rate, a size and a few threads."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import TypeVar

from aiohttp import web
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from bot.server.web.site.refusal import Refusal

T = TypeVar("T")

MAX_WAITING = 32  # a second or two of ordinary searches
WAIT_SECONDS = 30  # by then a visitor has given up
UPLOAD_SECONDS = 30  # the largest paste, on a poor mobile connection


def visitor(request: web.BaseRequest, proxies: Sequence[IPv4Network | IPv6Network]) -> str:
    """The nearest address that is not a trusted proxy. Anything further away may be made up."""
    forwarded = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
    nearest = None
    for hop in [request.remote or "", *reversed(forwarded)]:
        if (address := _address(hop)) is None:
            break
        nearest = address
        if not any(address in network for network in proxies):
            break
    # One IPv6 subscriber holds a whole /64.
    return str(IPv6Network((int(nearest), 64), strict=False) if isinstance(nearest, IPv6Address) else nearest)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


class RateLimit:
    """An allowance for each visitor, whose minute starts with their first request. After it they are forgotten."""

    def __init__(self, per_minute: int) -> None:
        self._allowance = RateLimitItemPerMinute(per_minute)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def spend(self, who: str, cost: int = 1) -> None:
        """What is refused costs nothing."""
        if not self._allowance.amount or not cost:
            return
        if not self._limiter.test(self._allowance, who, cost=cost):
            wait = max(1, math.ceil(self._limiter.get_window_stats(self._allowance, who).reset_time - time.time()))
            message = f"Your address has sent too much in the last minute. Try again in {wait} s."
            raise Refusal(429, message, headers={"Retry-After": str(wait)})
        self._limiter.hit(self._allowance, who, cost=cost)


class Workers:
    """Threads for visitors' blocking work, with a short queue. The bot's jobs never wait for them."""

    def __init__(self, threads: int, *, max_waiting: int = MAX_WAITING, wait_seconds: float = WAIT_SECONDS) -> None:
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="site")
        self._places = threads + max_waiting
        self._wait_seconds = wait_seconds

    async def run(self, work: Callable[[], T]) -> T:
        if not self._places:
            raise _busy()
        self._places -= 1
        try:
            # Giving up cancels work that is still queued.
            async with asyncio.timeout(self._wait_seconds):
                return await asyncio.get_running_loop().run_in_executor(self._pool, work)
        except TimeoutError:
            raise _busy() from None
        finally:
            self._places += 1

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def _busy() -> Refusal:
    return Refusal(503, "The knowledge base is busy. Try again in a few seconds.", headers={"Retry-After": "5"})


async def read_body(request: web.Request, max_bytes: int) -> bytes | None:
    """The body, in memory only, or None if it is larger. The application's own limit is the webhook's."""
    try:
        if (request.content_length or 0) <= max_bytes:
            async with asyncio.timeout(UPLOAD_SECONDS):
                return await request.clone(client_max_size=max_bytes).read()
    except web.HTTPRequestEntityTooLarge:
        return None
    except TimeoutError:
        raise Refusal(408, "The request took too long to arrive.") from None
    except (web.RequestPayloadError, ConnectionError):
        raise Refusal(400, "The request's body is damaged or incomplete.") from None
    return None
