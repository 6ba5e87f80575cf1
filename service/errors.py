"""Why the service refuses a request that is not wrong in itself."""

from halfstep.optimizers.errors import HalfstepError


class NotFoundError(HalfstepError, LookupError):
    """There is no such job, dataset or schedule."""


class ConflictError(HalfstepError):
    """The request does not fit the state that things are in."""


class BusyError(HalfstepError):
    """The queue is full."""


class UnavailableError(HalfstepError):
    """The server or its database cannot be reached."""


class DiskFullError(HalfstepError):
    """There is no room to store anything."""


STATUSES: dict[type[Exception], int] = {
    NotFoundError: 404,
    ConflictError: 409,
    BusyError: 429,
    UnavailableError: 503,
    DiskFullError: 507,
}
"""How each travels between the server and its client."""
