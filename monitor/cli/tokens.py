"""`monitor tokens`: who may use the console and the API."""

from typing import Annotated

import typer

from monitor.cli import session
from monitor.cli.output import AsJson, remark, say, show_list

app = typer.Typer(help="Give and revoke access to the console and the API.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Who holds it. The name goes into the audit trail.")]


@app.command()
def add(
    name: Name, read_only: Annotated[bool, typer.Option("--read-only", help="It changes nothing.")] = False
) -> None:
    """Print a new token. Only its hash is stored, so it is shown just once.

    Example: monitor tokens add night-desk
    """
    from monitor.store.console import tokens

    with session.database().write() as tx:
        secret = tokens.add(tx, name, session.actor(), read_only=read_only)
    say(secret)
    remark(f"This is the {'read-only' if read_only else 'read-write'} token of '{name}'. It cannot be shown again.")


@app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens' names."""
    from monitor.store.console import tokens

    with session.database().read() as tx:
        listed = [token._asdict() for token in tokens.listed(tx)]
    columns = {"Name": "name", "Read-only": "read_only", "Added": "created_at"}
    show_list(listed, as_json, columns, "There is no token. Add one with: monitor tokens add NAME")


@app.command()
def revoke(name: Name) -> None:
    """End a token's access at once, in browsers too."""
    from monitor.store.console import tokens

    with session.database().write() as tx:
        tokens.revoke(tx, name, session.actor())
    remark(f"Revoked the token of '{name}'.")
