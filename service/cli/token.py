"""`halfstep token`."""

import click


@click.command("token")
@click.option(
    "--link",
    metavar="[URL]",
    is_flag=False,
    flag_value="http://127.0.0.1:8000",
    help="Print a link that signs a browser in, to the server at URL.",
)
def command(link: str | None) -> None:
    """Print the token that the server asks for."""
    from urllib.parse import quote

    from halfstep.service.home import Home

    token = Home.at().token()
    click.echo(f"{link.rstrip('/')}/?token={quote(token, safe='')}" if link else token)
