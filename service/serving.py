"""Starts a server, and stops it in good order."""

import os
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import uvicorn

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.service.access import is_loopback
from halfstep.service.execution.processes import warm_up
from halfstep.service.home import Home
from halfstep.service.logs import log_as_json
from halfstep.studies.runners.cluster.connection import check_cluster
from halfstep.studies.settings.code import OfferedCommand


def serve(
    host: str, port: int, token: str | None, cluster: str | None, on_ready: Callable[[int], None]
) -> None:
    """Serve the home until Ctrl-C or SIGTERM. `on_ready` is given the port."""
    if token is None and not is_loopback(host):
        raise InputError(f"is accepted on loopback only; got --host {host}", "--no-auth")
    home = Home.at()
    home.create()
    _check_commands(home)
    if cluster:
        check_cluster(cluster)
    # Job processes import from the working folder first, so it must hold nobody's modules.
    os.chdir(home.path)
    extras = {"distributed": cluster, "psycopg": home.shared_database}
    warm_up([module for module, needed in extras.items() if needed])
    log_as_json()
    # Imported only now, so that the forkserver does its imports meanwhile.
    from halfstep.service.api.app import create_app
    from halfstep.service.api.state import Server
    from halfstep.service.core import Service

    class Uvicorn(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready(listener.getsockname()[1])

        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            server.closing = True
            super().handle_exit(sig, frame)

    # Uvicorn raises the signal again once it has stopped, which is then no error.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        _listen(host, port) as listener,
        Service.open(home, cluster) as service,
    ):
        server = Server(service)
        config = uvicorn.Config(
            create_app(server, token, [host]),
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        Uvicorn(config).run([listener])


def _check_commands(home: Home) -> None:
    for name, table in home.config.commands.items():
        try:
            OfferedCommand.parse(table)
        except InputError as error:
            raise InputError(str(error), f"{home.path / 'config.toml'}: commands.{name}") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        hint = "choose another with --port or --host"
        raise HalfstepError(f"cannot listen on {host}:{port}: {cause}; {hint}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
