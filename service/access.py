"""The secrets that stand in for the token, so that it need not be put in a log or a cookie."""

import hmac
import ipaddress
import time
from typing import Literal

Purpose = Literal["ticket", "cookie", "key"]
"""A ticket signs a browser in. Its cookie lets it read, and its key lets it change things too."""
SECONDS: dict[Purpose, int] = {"ticket": 3600, "cookie": 12 * 3600, "key": 12 * 3600}


def derived(token: str, purpose: str) -> str:
    """A secret for one purpose, from which the token cannot be learnt."""
    return hmac.digest(token.encode(), purpose.encode(), "sha256").hex()[:40]


def same(given: str | None, secret: str) -> bool:
    """Compare in constant time."""
    return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())


def issue(token: str, purpose: Purpose, expires: int | None = None) -> str:
    """A secret that serves one purpose, until it expires."""
    expires = int(time.time()) + SECONDS[purpose] if expires is None else expires
    return f"{expires}.{derived(token, f'{purpose} {expires}')}"


def is_good(given: str | None, token: str, purpose: Purpose) -> bool:
    """Whether we issued this secret for `purpose`, and it has not expired."""
    expires = (given or "").partition(".")[0]
    if not (expires.isascii() and expires.isdigit() and len(expires) < 20):
        return False
    # One that was issued while the clock ran far ahead would otherwise last that much longer.
    timely = 0 < int(expires) - time.time() < 2 * SECONDS[purpose]
    return same(given, issue(token, purpose, int(expires))) and timely


def address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The IP address that `host` spells, unless it is a name."""
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach `host`."""
    spelt = address(host)
    return spelt.is_loopback if spelt else host == "localhost"
