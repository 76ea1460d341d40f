"""Fills a database with a million documents for `benchmarks.console`.

One synthetic day goes through the product: import, retrain, classify and discover. SQL then repeats that day, with
its results and labels, on each of the following days. Every copy gains a number as a rare word.
"""

import time

from sqlalchemy import text

from bmm import synthetic
from bmm.posts import NONE
from monitor.documents.document import as_post
from monitor.files.synthetic import rows
from monitor.store import Database
from monitor.store.schema import whole
from tests.support.cli import Monitor
from tests.support.samples import load

A_DAY, DAYS = 10_000, 100
TRACKED, UNTRACKED = 12, 2
LABELLED_ONE_IN = 10
RARE_WORDS = 50_000
FIRST_RARE_WORD = 500_000

EVENTS = synthetic.events(TRACKED)


def fill(monitor: Monitor, url: str) -> None:
    db = Database(url)
    end = time.time() - (DAYS - 1) * 86_400
    day = sorted(
        rows(A_DAY, n_events=TRACKED + UNTRACKED, background=0.6, images=0.03, end=end, days=1.0),
        key=lambda row: as_post(row.document).uploaded_at or 0,
    )
    known = {NONE, *(event.name for event in EVENTS)}
    for number, row in enumerate(day):
        row.label = row.label if row.label in known and number % LABELLED_ONE_IN == 0 else None
    load(db, day)
    monitor("retrain")
    monitor("run", "--until-idle")
    with db.write() as tx:
        for statement in _statements(on_sqlite=bool(db.file)):
            tx.execute(text(statement))
    if not db.file:
        with db.read() as tx:  # as autovacuum would have done by now
            tx.execution_options(isolation_level="AUTOCOMMIT").execute(text("VACUUM ANALYZE"))
    db.close()


def _statements(on_sqlite: bool) -> list[str]:
    def later(column: str) -> str:
        if on_sqlite:
            return f"datetime({column}, '+' || day || ' days') || substr({column}, 20)"
        return f"{column} + day * interval '1 day'"

    def repeat(table: str, **changed: str) -> str:
        columns = whole().tables[table].c
        cells = {each.name: later(each.name) if each.name in _TIMES else f'"{each.name}"' for each in columns} | changed
        names = ", ".join(f'"{name}"' for name in cells)
        order = "" if on_sqlite else "ORDER BY 1"  # rows lie in order of arrival; SQLite's join keeps it
        return f"INSERT INTO {table} ({names}) SELECT {', '.join(cells.values())} FROM days CROSS JOIN {table} {order}"

    def shifted(column: str) -> str:
        return f"{column} + day * {A_DAY}"

    rare = f"|| ' ' || ({FIRST_RARE_WORD} + ({shifted('pk')}) % {RARE_WORDS})"
    hour = "substr(posted_at, 1, 13) || ':00:00.000000'" if on_sqlite else "date_trunc('hour', posted_at)"
    key = shifted("document_pk")
    copies = [
        "CREATE TEMPORARY TABLE days (day INTEGER PRIMARY KEY)",
        f"INSERT INTO days VALUES {', '.join(f'({day})' for day in range(1, DAYS))}",
        repeat("documents", pk=shifted("pk"), id="id || '-' || day", title=f"title {rare}", terms=f"terms {rare}"),
        repeat("results", document_pk=key),
        repeat("labels", id=shifted("id"), document_pk=key),
        repeat("current_labels", document_pk=key, label_id=shifted("label_id")),
        "DELETE FROM totals",
        f"INSERT INTO totals SELECT event_id, {hour}, count(*), sum(probability) FROM results GROUP BY 1, 2",
        "INSERT INTO verdicts SELECT pk, 'verified', 'desk', received_at FROM documents WHERE pk % 1000 = 0",
        "INSERT INTO audit (created_at, actor, action, summary) SELECT created_at, actor, origin, origin FROM labels",
    ]
    if on_sqlite:
        return ["PRAGMA cache_size = -500000", *copies]
    index = "CREATE INDEX document_terms ON documents USING gin (array_to_tsvector(string_to_array(terms, ' ')))"
    return ["SET LOCAL session_replication_role = replica", "DROP INDEX document_terms", *copies, index]


_TIMES = ("taken_at", "uploaded_at", "posted_at")
