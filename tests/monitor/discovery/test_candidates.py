import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from monitor.discovery import candidates as deciding
from monitor.discovery import finder
from monitor.discovery.matching import match
from monitor.errors import NotFound, UserError
from monitor.events import labelling, tracking
from monitor.files.reading import Row
from monitor.store.discovery import candidates
from monitor.store.discovery.candidates import Status
from monitor.store.events import labels
from monitor.store.events.labels import Origin
from monitor.store.operations import leases
from monitor.store.schema import discovery as tables
from monitor.upkeep import erasing
from tests.support import samples, trained
from tests.support.crowds import background, crowd, store
from tests.support.needs import sqlite_only

STRIKE, PARADE = "Ferry strike Ulmaska", "Lantern parade Kormora"


@pytest.fixture
def discover(db, settings):
    """Stores documents, runs the job until it has caught up, and lists the open candidates."""

    def run(*batches, status=Status.OPEN):
        store(db, [document for batch in batches for document in batch])
        while finder.step(db, settings):
            pass
        with db.read() as tx:
            return candidates.listed(tx, status)

    return run


def members(db, candidate):
    with db.read() as tx:
        return candidates.members_of(tx, candidate.id)


def test_a_candidate_is_described_and_keeps_its_id_as_it_grows(discover):
    assert discover(background()) == []
    [first] = discover(crowd(8, STRIKE, latitude=60.171, longitude=24.941))
    assert set(first.name.split()) == {"ferry", "strike", "ulmaska"}
    assert (first.owners, first.latitude, first.longitude, len(first.samples)) == (8, 60.17, 24.94, 6)
    assert timedelta(minutes=5) < first.ends_at - first.starts_at < timedelta(minutes=10)
    [later] = discover(crowd(20, STRIKE, owner="one"))
    assert (later.id, later.owners, later.documents) == (first.id, 9, 28)


def test_a_dismissed_candidate_stays_dismissed_when_it_has_left_the_window(db, discover, monkeypatch):
    monkeypatch.setattr(finder, "WINDOW", 250)
    monkeypatch.setattr(finder, "STRIDE", 200)
    [found] = discover(background(), crowd(12, STRIKE, ago=timedelta(hours=3)))
    deciding.dismiss(db, found.id, "ana")
    assert discover(background(600), crowd(15, STRIKE)) == []
    [dismissed] = discover(status=Status.DISMISSED)
    assert (dismissed.id, dismissed.documents) == (found.id, 27)
    assert deciding.restore(db, found.id, "ana").status == Status.OPEN


def test_merged_candidates_stay_merged(db, discover):
    large, small = discover(background(), crowd(12, STRIKE), crowd(8, PARADE, ago=timedelta(days=2)))
    assert deciding.merge(db, small.id, large.id, "ana").documents == 20
    [merged] = discover(crowd(5, PARADE, ago=timedelta(days=2)))
    assert (merged.id, merged.documents) == (large.id, 25)
    with pytest.raises(UserError, match="one candidate already"):
        deciding.merge(db, small.id, large.id, "ana")


def test_adopting_gives_weak_labels_and_is_done_once(db, discover):
    [found] = discover(background(), crowd(12, STRIKE))
    event = deciding.adopt(db, found.id, "ana")
    assert (event.name, event.query) == (found.name.replace(" ", "-"), found.name)
    with db.read() as tx:
        adopted = labels.in_force(tx, origin=Origin.ADOPTED, event_id=event.id)
    assert sorted(label.document_pk for label in adopted) == sorted(members(db, found))
    assert discover(crowd(10, STRIKE)) == []
    with pytest.raises(UserError, match="adopted already"):
        deciding.adopt(db, found.id, "ana")


@sqlite_only
def test_adopting_into_a_tracked_event_and_refusals(db, discover):
    tracked = tracking.add(db, "strikes", "ana").event
    [found] = discover(background(), crowd(12, STRIKE))
    with pytest.raises(UserError, match="no event"):
        deciding.adopt(db, found.id, "ana", name="none")
    with pytest.raises(NotFound):
        deciding.adopt(db, 10**30, "ana")
    assert deciding.adopt(db, found.id, "ana", name="Strikes") == tracked


def test_a_candidate_goes_once_a_tracked_event_has_its_documents(db, discover):
    [found] = discover(background(), crowd(12, STRIKE))
    tracking.add(db, "strike", "ana")
    labelling.label(db, members(db, found), "strike", "ana")
    assert discover() == []


def test_erasing_documents_leaves_no_trace_of_them(db, discover):
    def everything():
        with db.read() as tx:
            return str([tx.execute(select(table)).all() for table in (tables.candidates, tables.alerts)])

    private = store(db, background() + crowd(9, f"Secretname Secretname {STRIKE}", latitude=12.34, longitude=56.78))[
        -9:
    ]
    [found] = discover()
    assert "secretname" in everything() and everything().count("12.34") == 2
    discover(crowd(6, STRIKE))
    assert "owner-" not in everything()
    with db.write() as tx:
        erasing.erase(tx, private)
    assert "secretname" not in everything() and "12.34" not in everything()
    [left] = discover()
    assert (left.id, left.documents, left.latitude) == (found.id, 6, None)
    assert "ferry" in left.name


def test_a_candidate_with_no_member_left_is_deleted(db, discover):
    [found] = discover(background(), crowd(12, STRIKE, ago=timedelta(days=2)))
    pks = members(db, found)
    with db.write() as tx:
        erasing.erase(tx, pks)
    discover()
    with db.read() as tx, pytest.raises(NotFound):
        candidates.get(tx, found.id)


@sqlite_only
def test_with_a_model_only_what_it_calls_none_is_looked_at(db, settings, discover):
    handler = trained.train(db, settings)
    discover()
    tracked = samples.sample(150, labelled=False, seed=1, background=0)
    waiting = discover([row.document for row in tracked], background(), crowd(12, "Chess olympiad Zagreb"))
    assert not any("chess" in each.name for each in waiting)
    trained.catch_up(handler)
    largest, *others = discover()
    assert "chess" in largest.name
    assert all(each.documents < 12 for each in others)


def test_several_processes_make_one_candidate(db, settings, discover):
    store(db, background() + crowd(12, STRIKE))
    with leases.hold(db, finder.JOB):
        assert discover() == []
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: finder.step(db, settings), range(3)))
    assert [each.documents for each in discover()] == [12]


def test_matching_unites_candidates_and_is_not_led_by_a_stray():
    held = {1: (7, "open"), 2: (7, "open"), 3: (9, "open"), 4: (7, "open"), 5: (7, "open"), 6: (7, "open")}
    clusters = {1: 0, 2: 0, 3: 0, 6: 0, 10: 0, 4: -1, 5: 1, 11: 1, 12: 1, 13: 1}
    changes = match(clusters, held, anchors=())
    assert (changes.joining, changes.merging, changes.leaving) == ({10: 7}, {9: 7}, [4])
    assert changes.unknown == [[11, 12, 13]]
    assert match(clusters, held, anchors={4}).leaving == []


@sqlite_only
def test_commands(db, monitor):
    store(db, background() + crowd(12, STRIKE) + crowd(8, PARADE, ago=timedelta(days=2)))
    strike, parade = monitor.json("discover")
    assert len(monitor.json("candidates", "show", strike["id"])["members"]) == strike["documents"] == 12
    assert "Kormora" in monitor("candidates", "show", parade["id"]).stdout
    monitor("candidates", "dismiss", parade["id"])
    assert "lantern" in monitor("candidates", "list", "--status", "dismissed").stdout
    monitor("events", "adopt", strike["id"], "--name", "strike")
    assert monitor.json("events", "show", "strike")["weak_labels"] == 12
    assert "no candidate 99" in monitor("events", "adopt", 99, status=1).stderr


@sqlite_only
def test_discover_prints_a_cluster_for_every_row_of_a_file_and_stores_nothing(monitor, tmp_path):
    documents = crowd(12, STRIKE) + background()
    file = tmp_path / "photos.jsonl"
    file.write_bytes(b"\n".join([b"{broken", *(document.encode() for document in documents)]))
    done = monitor("discover", file, status=1)
    expected = [{"id": document.id, "cluster": 0 if at < 12 else None} for at, document in enumerate(documents)]
    assert [json.loads(line) for line in done.stdout.splitlines()] == expected
    assert "line 1" in done.stderr
    assert not monitor.home.exists()


def test_documents_labelled_with_an_event_are_no_candidate_while_they_wait_for_a_model(db, discover):
    samples.load(db, [Row(document, "strike") for document in crowd(8, STRIKE)])
    assert discover(background()) == []


@sqlite_only
def test_a_candidate_is_not_hidden_in_a_dismissed_one_or_in_an_event_meant_to_be_new(db, discover):
    first, second = discover(background(), crowd(20, STRIKE), crowd(20, PARADE))
    deciding.dismiss(db, first.id, "colleague")
    with pytest.raises(UserError, match="was dismissed"):
        deciding.merge(db, second.id, first.id, "analyst")
    tracking.add(db, "taken", "colleague")
    with pytest.raises(UserError, match="is taken"):
        deciding.adopt(db, second.id, "analyst", "Taken", new=True)
    assert discover() == [second]
