from datetime import timedelta

import pytest

from monitor.clock import now
from monitor.discovery import pages
from monitor.discovery.search import search
from monitor.errors import UserError
from monitor.store.documents import documents
from tests.support.crowds import background, crowd, store
from tests.support.needs import sqlite_only
from tests.support.webhook import webhook

DAY = timedelta(days=1)


@pytest.fixture
def floods(db):
    """Keys of two floods among background. Half of the larger one never says "flood"."""
    ulmaska = crowd(30, "Flood Ulmaska sandbags", latitude=60.0, longitude=25.0) + crowd(30, "Ulmaska sandbags")
    kormora = crowd(25, "Flood Kormora levee", ago=60 * DAY, latitude=-30.0, longitude=150.0)
    keys = [store(db, batch) for batch in (kormora, crowd(900, ago=DAY / 24, over=90 * DAY), ulmaska)]
    return set(keys[2]), set(keys[0])


def events(found):
    return [{hit.document.pk for hit in event.hits} for event in found.events]


@pytest.mark.parametrize("pool", [300, 5000])
def test_a_query_finds_whole_events(db, floods, pool):
    found = search(db, "floods", pool=pool)
    assert events(found) == list(floods)
    assert "ulmaska" in found.events[0].name
    assert (found.events[0].owners, found.events[0].latitude, found.partial) == (60, 60.0, False)


@pytest.mark.parametrize("pool", [300, 5000])
def test_dates_and_place(db, floods, pool):
    assert events(search(db, "flood", pool=pool, ends_at=now() - 30 * DAY)) == [floods[1]]
    assert events(search(db, "flood", pool=pool, latitude=60.0, longitude=25.1, radius_km=50.0)) == [floods[0]]


def test_no_more_than_the_pool_is_read(db, floods, monkeypatch):
    read, fetch = [], documents.fetch
    monkeypatch.setattr(documents, "fetch", lambda tx, pks: read.extend(pks) or fetch(tx, pks))
    assert search(db, "flood", pool=100).partial
    assert 50 < len(read) <= 100


def test_odd_queries(db):
    assert search(db, "flood").pks == []
    store(db, background(50))
    assert search(db, "it's \"a* OR\" NEAR(b) \\ '; -- \x00 東京", pool=10).pks == []
    for query in ("", "the", "-flood"):
        with pytest.raises(UserError):
            search(db, query)


def test_pages_from_a_folder(tmp_path):
    for number in range(pages.MAX_PAGES):
        (tmp_path / f"{number}.txt").write_text("cats")
    (tmp_path / "z.html").write_text("<script>var x</script><p>Flood &amp; rain</p>")
    found = pages.from_folder(tmp_path, "flood")
    assert (len(found), found[0]) == (pages.MAX_PAGES, "Flood & rain")
    with pytest.raises(UserError, match="no folder"):
        pages.from_folder(tmp_path / "missing", "flood")


def wikipedia(request):
    first = int(request["gsroffset"])
    articles = [{"title": f"Kormora levee {first + n}", "extract": "A flood."} for n in range(int(request["gsrlimit"]))]
    return {"continue": {"gsroffset": first + len(articles)}, "query": {"pages": articles}}


def test_pages_from_wikipedia():
    with webhook(wikipedia) as server:
        url = f"http://{server.address}/w/api.php"
        assert len(set(pages.from_wikipedia(url, "flood & rain"))) == pages.MAX_PAGES
        assert {request["gsrsearch"] for request in server.received} == {"flood & rain"}
        for server.reply, server.status, cause in [
            (lambda _: {"batchcomplete": True}, 200, "no article"),
            (lambda _: {"error": {"info": "Search is busy"}}, 200, "Search is busy"),
            (wikipedia, 503, "503"),
        ]:
            with pytest.raises(UserError, match=cause):
                pages.from_wikipedia(url, "flood")


@sqlite_only
def test_command(monitor, floods):
    assert "ulmaska" in monitor("search", "flood").stdout
    assert len(monitor.lines("search", "flood", "--method", "keyword", "--documents")) == 55
    assert "--pages" in monitor("search", "flood", "--method", "topic", status=1).stderr
    with webhook(wikipedia) as server:
        monitor.settings["wikipedia_url"] = f"http://{server.address}/w/api.php"
        found = monitor.json("search", "kormora", "--method", "topic", "--wikipedia")
    assert sum(len(event["documents"]) for event in found["events"]) == 25
    monitor("search", "sandbags flood", "--adopt", "ulmaska", "--only", 1)
    assert monitor.json("events", "show", "ulmaska")["weak_labels"] == 60
