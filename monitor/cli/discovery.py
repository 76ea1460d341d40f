"""`monitor search` and `monitor discover`: finding events with a query, and without one."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from monitor import typed
from monitor.cli import candidates, reading, session
from monitor.cli.options import Near, Since, Until
from monitor.cli.output import AsJson, excerpt, progress, remark, show_json, show_lines, show_table
from monitor.errors import UserError
from monitor.wording import plural

if TYPE_CHECKING:
    from monitor.discovery.search import Findings, Hit
    from monitor.settings import Settings

OTHERS_SHOWN = 10


def search(
    query: Annotated[str, typer.Argument(help='Plain words, "a phrase", and -word to exclude.')],
    since: Since = None,
    until: Until = None,
    near: Near = None,
    method: Annotated[
        Literal["default", "topic", "keyword"], typer.Option(help="topic and keyword are the methods of the paper.")
    ] = "default",
    pages: Annotated[Path | None, typer.Option(help="For --method topic: a folder of pages about the query.")] = None,
    wikipedia: Annotated[bool, typer.Option("--wikipedia", help="For --method topic: fetch the pages there.")] = False,
    adopt: Annotated[str | None, typer.Option(metavar="NAME", help="Track what is found as this event.")] = None,
    only: Annotated[
        list[int] | None, typer.Option(metavar="N", help="With --adopt: only the event numbered N.")
    ] = None,
    documents: Annotated[bool, typer.Option("--documents", help="Print every document found, as JSON Lines.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the stored documents about a query, and group them into events.

    Example: monitor search "harbour flood" --since 30d --adopt harbour-flood
    """
    from monitor.discovery import search as searching

    if only and not adopt:
        raise UserError("--only chooses what --adopt takes, so it needs --adopt NAME.")
    settings, db = session.start()
    limits = {"starts_at": typed.moment(since), "ends_at": typed.moment(until, end_of_day=True)} | typed.place(near)
    texts = _pages(settings, query, method, pages, wikipedia)
    found = searching.search(
        db, query, method=searching.Method(method), pages=texts, pool=searching.FULL_POOL, **limits
    )
    if documents:
        show_lines(_hit(hit) | {"cluster": number} for number, hits in _numbered(found) for hit in hits)
    elif as_json:
        show_json(_as_json(found))
    else:
        _show(found)
    remark(f"Found {plural(len(found.pks), 'document')} and {plural(len(found.events), 'event')}.")
    if found.partial:
        remark("More documents match than one search takes, so these are the newest. --until reaches older ones.")
    if adopt:
        pks = _chosen(found, only)
        event = searching.adopt(db, adopt, query, pks, session.actor(), **limits)
        remark(f"Tracking '{event.name}', with {plural(len(pks), 'document')} as weak labels.")


def discover(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders; - is standard input.", allow_dash=True)
    ] = None,
    as_json: AsJson = False,
    source: reading.Source = None,
    encoding: reading.Encoding = "utf-8",
    date_order: reading.DateOrder = None,
    columns: reading.Columns = None,
) -> None:
    """List candidate events among the stored documents, or print each document of a file with its cluster.

    Example: monitor discover photos.jsonl
    """
    if files:
        _cluster(files, reading.Reader(source, encoding, date_order, columns, folder_labels=False))
        return
    from monitor.discovery import finder

    settings, db = session.start()
    with progress() as report:
        report("Looking for candidates", None)
        while finder.step(db, settings):
            pass
    candidates.list_candidates(as_json=as_json)


def _cluster(files: list[Path], reader: reading.Reader) -> None:
    from bmm.discovery.clustering import cluster
    from bmm.posts import Post
    from monitor.documents.document import as_post

    ids: list[str] = []

    def read(row: Any) -> Post:
        ids.append(row.document.id)
        return as_post(row.document)

    clusters = cluster(map(read, reader.documents(files))).tolist()
    show_lines({"id": name, "cluster": None if each < 0 else each} for name, each in zip(ids, clusters, strict=True))
    events = plural(max(clusters, default=-1) + 1, "event")
    remark(f"Found {events} in {plural(len(ids), 'document')}, of which {clusters.count(-1):,} are background.")
    reader.finish()


def _pages(settings: Settings, query: str, method: str, folder: Path | None, wikipedia: bool) -> list[str]:
    if bool(folder) + wikipedia != (method == "topic"):
        raise UserError("--method topic needs either --pages FOLDER or --wikipedia, and other methods take neither.")
    if method != "topic":
        return []
    from monitor.discovery import pages

    return pages.from_folder(folder, query) if folder else pages.from_wikipedia(settings.wikipedia_url, query)


def _chosen(found: Findings, numbers: list[int] | None) -> list[int]:
    groups = dict(_numbered(found))
    if unknown := [number for number in numbers or () if number not in groups]:
        raise UserError(f"The search found no event numbered {unknown[0]}.")
    if not found.pks:
        raise UserError("There is nothing to adopt. `monitor events add` tracks an event that has no documents yet.")
    return [hit.document.pk for number, hits in groups.items() if not numbers or number in numbers for hit in hits]


def _numbered(found: Findings) -> list[tuple[int | None, list[Hit]]]:
    return [*enumerate((event.hits for event in found.events), 1), (None, found.others)]


def _hit(hit: Hit) -> dict[str, Any]:
    return {"source": hit.document.source, "id": hit.document.id, "score": round(hit.score, 4)}


def _as_json(found: Findings) -> dict[str, Any]:
    events = [
        {"cluster": number}
        | {name: getattr(event, name) for name in candidates.DESCRIPTION}
        | {"documents": [_hit(hit) for hit in event.hits]}
        for number, event in enumerate(found.events, 1)
    ]
    return {"events": events, "others": [_hit(hit) for hit in found.others], "partial": found.partial}


def _show(found: Findings) -> None:
    if found.events:
        rows = [
            (number, event.name, len(event.hits), *candidates.cells(event), excerpt(event.samples[0], 60))
            for number, event in enumerate(found.events, 1)
        ]
        show_table(("N", "Event", "Documents", *candidates.HEADINGS, "Sample"), rows)
    if found.others:
        remark(f"In no event: {plural(len(found.others), 'document')}. The best:")
        show_table(None, [(hit.document.id, excerpt(hit.document)) for hit in found.others[:OTHERS_SHOWN]])
