"""Where a command acts: on a server, or on the home itself."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from halfstep.service.client import Client
    from halfstep.service.core import Service


def backend(server: str | None) -> "Client | Service":
    """A context manager with `jobs`, `datasets` and `schedules`, which are alike in both."""
    if server:
        from halfstep.service.client import Client

        return Client(server)
    from halfstep.service.core import Service

    return Service.open()
