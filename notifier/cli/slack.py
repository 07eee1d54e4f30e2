"""`notifier slack`: setting up the Slack app."""

from typing import Annotated

import typer

from notifier.cli.common import Now, configured, print_json, warn

app = typer.Typer(help="Set up the Slack app.", no_args_is_help=True)


@app.callback()
def _group() -> None:
    """Without this, Typer would make the only command the whole group."""


@app.command()
def manifest(
    http: Annotated[
        bool,
        typer.Option("--http/--socket", help="Take commands at NOTIFIER_PUBLIC_URL, or by socket."),
    ] = False,
    now: Now = None,
) -> None:
    """Print the manifest from which Slack creates the app."""
    from notifier.channels.slack import install

    settings = configured()
    url = settings.public_url if http else None
    if http and not (url and url.startswith("https://")):
        url = None
        warn("HTTP needs NOTIFIER_PUBLIC_URL to start with https://, so this is for Socket Mode.")
    print_json(install.manifest(settings.slack_command, url))
