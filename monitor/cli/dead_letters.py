"""Commands on messages and documents that could not be handled."""

import sys
from typing import Annotated

import typer

from monitor.cli import session
from monitor.cli.output import AsJson, printable, remark, show_json, show_table
from monitor.errors import NotFound, UserError
from monitor.wording import plural

app = typer.Typer(help="Messages that were invalid, or kept crashing a worker.", no_args_is_help=True)

LARGEST_ID = 2**63 - 1
Ids = Annotated[list[int] | None, typer.Argument(metavar="[ID]...", min=1, max=LARGEST_ID)]
Every = Annotated[bool, typer.Option("--all", help="Every dead letter.")]


@app.command("list")
def list_letters(
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="At most this many.")] = 100, as_json: AsJson = False
) -> None:
    """List dead letters with their causes, newest first.

    Example: monitor dead-letters list
    """
    from monitor.store.operations import dead_letters

    with session.database().read() as tx:
        letters, total = dead_letters.newest(tx, limit), dead_letters.count(tx)
    if as_json:
        show_json([dict(zip(map(str, letter._fields), letter, strict=True)) for letter in letters])
    elif letters:
        show_table(("ID", "Set aside", "Origin", "Cause", "Bytes"), letters)
    if total > len(letters) or not total:
        remark(f"These are {len(letters):,} of {total:,}; see --limit." if total else "There are no dead letters.")


@app.command()
def show(letter_id: Annotated[int, typer.Argument(metavar="ID", min=1, max=LARGEST_ID)]) -> None:
    """Print a dead letter's message as it arrived, to mend and import it.

    Example: monitor dead-letters show 12 > message.json
    """
    from monitor.store.operations import dead_letters

    with session.database().read() as tx:
        found = dead_letters.page(tx, ids=[letter_id])
    if not found:
        raise NotFound(f"There is no dead letter {letter_id}.")
    if sys.stdout.isatty():
        print(printable(found[0].value.decode(errors="replace")))
    else:
        sys.stdout.buffer.write(found[0].value)


@app.command()
def replay(ids: Ids = None, every: Every = False) -> None:
    """Try dead letters again. Those that are still invalid stay.

    Example: monitor dead-letters replay --all
    """
    from monitor.upkeep import replaying

    faults = dict(replaying.replay(session.database(), _chosen(ids, every)))
    faults |= {number: "there is no such dead letter" for number in ids or () if number not in faults}
    for number, fault in faults.items():
        if fault:
            remark(f"{number}: {fault}")
    replayed = list(faults.values()).count(None)
    remark(f"Replayed {replayed:,} of {plural(len(faults), 'dead letter')}.")
    if replayed < len(faults):
        raise typer.Exit(1)


@app.command()
def drop(ids: Ids = None, every: Every = False) -> None:
    """Delete dead letters.

    Example: monitor dead-letters drop 12 13
    """
    from monitor.store.operations import audit, dead_letters

    chosen = _chosen(ids, every)
    with session.database().write() as tx:
        dropped = dead_letters.remove(tx, chosen)
        if chosen and dropped < len(chosen):
            raise NotFound("Not all of these are dead letters, so none was dropped. See `monitor dead-letters list`.")
        summary = f"Dropped {plural(dropped, 'dead letter')}"
        audit.record(tx, session.actor(), "dead letters dropped", summary)
    remark(f"{summary}.")


def _chosen(ids: list[int] | None, every: bool) -> set[int] | None:
    if bool(ids) == every:
        raise UserError("Give either ids or --all.")
    return set(ids) if ids else None
