"""Reaching a Dask scheduler, with errors that name it and no password."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from halfstep.optimizers.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5

_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>\d{1,5})/?")


def shown(address: str) -> str:
    """The address without any user and password."""
    return re.sub(r"^(\w+://)?.*@", r"\1", address, flags=re.DOTALL)


@contextmanager
def connected(address: str) -> Iterator["Client"]:
    """A client of the scheduler. TLS comes from Dask's own configuration."""
    try:
        import distributed
    except ImportError:
        rule = 'needs the dask extra: run pip install ".[dask]" in halfstep\'s checkout'
        raise InputError(rule, "cluster") from None
    if shown(address) != address:
        rule = f"Dask takes no user or password, but TLS certificates; give {shown(address)}"
        raise InputError(rule, "cluster")
    if not (parts := _ADDRESS.fullmatch(address)) or int(parts["port"]) >= 2**16:
        raise InputError(f"must look like tcp://host:8786; got {address!r}", "cluster")
    try:
        client = distributed.Client(
            address.rstrip("/"), timeout=CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        cause = re.sub(r"^in <.*?>: ", "", str(error.__cause__ or error)) or "no reply"
        message = f"cannot reach a Dask scheduler at {address}: {cause}"
        raise InputError(message, "cluster") from None
    try:
        yield client
    finally:
        client.close()


def check_cluster(address: str) -> None:
    """Raise an `InputError` unless a scheduler answers at `address`."""
    with connected(address):
        pass
