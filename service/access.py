"""The secrets that stand in for the token, so that it need not be put in a log or a cookie."""

import hmac
import ipaddress
import time

TICKET_SECONDS = 3600


def derived(token: str, purpose: str) -> str:
    """A secret for one purpose, from which the token cannot be learnt."""
    return hmac.digest(token.encode(), purpose.encode(), "sha256").hex()[:40]


def same(given: str | None, secret: str) -> bool:
    """Compare in constant time."""
    return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())


def ticket(token: str, expires: int | None = None) -> str:
    """What signs a browser in, for the next hour."""
    expires = int(time.time()) + TICKET_SECONDS if expires is None else expires
    return f"{expires}.{derived(token, f'ticket {expires}')}"


def ticket_is_good(given: str, token: str) -> bool:
    """Whether a ticket is ours, and has not expired."""
    expires = given.partition(".")[0]
    if not (expires.isascii() and expires.isdigit() and len(expires) < 20):
        return False
    return same(given, ticket(token, int(expires))) and time.time() < int(expires)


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
