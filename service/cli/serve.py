"""`halfstep serve`."""

import sys

import click


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes a free one.",
)
@click.option("--no-auth", is_flag=True, help="Ask for no token. Accepted on loopback only.")
@click.option("--cluster", metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
def command(host: str, port: int, no_auth: bool, cluster: str | None) -> None:
    """Start the server: REST, the web page and Optuna's dashboard.

    State lives in HALFSTEP_HOME. Logs go to stderr, as JSON lines.
    """
    from urllib.parse import quote

    from halfstep.service.access import issue
    from halfstep.service.home import Home
    from halfstep.service.serving import serve

    home = Home.at()
    token = None if no_auth else home.token()
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)

    def announce(port: int) -> None:
        link = f"http://{shown}:{port}/"
        if token:
            # Output that no terminal shows is likely to be kept as a log.
            ticket = issue(token, "ticket")
            link += f"?token={quote(token)}" if sys.stdout.isatty() else f"?ticket={ticket}"
        click.echo(f"halfstep is serving {home.path}\nOpen {link}")
        if token:
            click.echo("For curl and other clients, `halfstep token` prints the token.")

    serve(host, port, token, cluster, announce)
