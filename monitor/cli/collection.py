"""`monitor watches`, `monitor backfill`, and the lines of `monitor status` about collection."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from monitor import typed
from monitor.cli import session
from monitor.cli.options import Near, Until
from monitor.cli.output import AsJson, cell, remark, show_list
from monitor.errors import UserError

if TYPE_CHECKING:
    from monitor.sources.collection import Health
    from monitor.store import Database

app = typer.Typer(help="Collect for discovery, besides the tracked events.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The watch's name.")]

MODES = {"api": "Flickr's API", "public feed": "Flickr's public feed", "feeds only": "feeds only"}


@app.command()
def add(
    name: Name,
    query: Annotated[str | None, typer.Option(help='Any of these words or "phrases"; -word excludes.')] = None,
    near: Near = None,
    feed: Annotated[str | None, typer.Option(metavar="URL", help="An RSS or Atom feed, in place of Flickr.")] = None,
) -> None:
    """Watch Flickr for words or a place, or watch a feed.

    Example: monitor watches add hazards --query "flood wildfire landslide" --near 51.05,-114.07,300
    """
    from monitor.sources import watching

    db = session.database()
    remark(f"Watching '{watching.add(db, name, session.actor(), query, feed, **typed.place(near)).name}'.")
    _say_if_nothing_collects(db)


@app.command("list")
def list_watches(as_json: AsJson = False) -> None:
    """List the watches, and how their latest polls went."""
    from monitor.sources.subjects import watch_summaries

    with session.database().read() as tx:
        summaries = watch_summaries(tx)
    near = {"Near": lambda each: each["radius_km"] and "{latitude:g},{longitude:g},{radius_km:g}".format(**each)}
    polls = {"Feed": "feed_url", "Last success": "last_success", "Trouble": "trouble"}
    nothing = "Nothing is watched yet. Add a watch with: monitor watches add NAME --query WORDS"
    show_list(summaries, as_json, {"Watch": "name", "Query": "query", **near, **polls}, nothing)


@app.command()
def remove(name: Name) -> None:
    """Stop watching. What was collected stays."""
    from monitor.sources import watching

    watching.remove(session.database(), name, session.actor())
    remark(f"No longer watching '{name}'.")


def backfill(
    name: Annotated[str, typer.Argument(help="An open event, or a watch.")],
    since: Annotated[
        str, typer.Option(metavar="TIME", help="From this upload date or time (UTC), or so long ago: 7d.")
    ],
    until: Until = None,
) -> None:
    """Have the ingester fetch earlier Flickr uploads. It needs an API key.

    Example: monitor backfill harbour-flood --since 2013-06-19 --until 2013-07-01
    """
    from monitor.sources import subjects

    if not (start := typed.moment(since)):
        raise UserError("Say with --since how far back to go, as in 2013-06-19 or 7d.")
    db = session.database()
    subject = subjects.backfill(db, name, start, typed.moment(until, end_of_day=True), session.actor())
    remark(f"Queued a backfill of {subject.name}. `monitor status` lists it until it is done.")
    _say_if_nothing_collects(db, needs_key=True)


def _say_if_nothing_collects(db: Database, *, needs_key: bool = False) -> None:
    from monitor.sources.collection import health

    with db.read() as tx:
        found = health(tx)
    if needs_key and found.mode != "api":
        remark(
            "It waits for an ingester with an API key: set MONITOR_FLICKR_API_KEY, and start `monitor run --flickr`."
        )
    elif found.state in ("off", "stopped"):
        remark("Nothing is collecting now. Start `monitor run --flickr`, or `monitor run --feeds` for feeds alone.")


def status_lines(health: Health) -> list[tuple[str, str]]:
    if not health.mode:
        return [("Collection", "off; `monitor run --flickr` turns it on")]
    lines = [
        ("Collection", f"{health.state}, {MODES[health.mode]}"),
        ("Limits", health.limits or ""),
        ("Last collected", cell(health.last_success) or "nothing yet"),
        ("Trouble", health.trouble or ""),
        (
            "Flickr calls left",
            f"{health.calls_left:,} of {health.calls_per_hour:,} an hour" if health.calls_per_hour else "",
        ),
        ("Backfilling", ", ".join(health.backfills)),
    ]
    for gap in health.gaps:
        lines.append(("Gap", f"{gap['subject']}, {cell(gap['starts_at'])} to {cell(gap['ends_at'])}: {gap['cause']}"))
    if unlisted := health.gap_count - len(health.gaps):
        lines.append(("Earlier gaps", cell(unlisted)))
    return [line for line in lines if line[1]]
