from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from monitor.documents.document import Document
from monitor.store import state
from monitor.store.documents import backlog, documents, erasure, fulltext
from monitor.store.documents.backlog import Priority
from monitor.store.documents.documents import Outcome
from monitor.store.events import events, labels
from monitor.store.events.labels import Origin
from monitor.store.operations import leases

MONDAY = datetime(2024, 1, 1, tzinfo=UTC)


def save(db, *batch):
    with db.write() as tx:
        return list(documents.save(tx, batch).values())


def stored(db, pk):
    with db.read() as tx:
        return documents.fetch(tx, [pk])[0]


def test_a_document_comes_back_as_it_went_in(db):
    document = Document(
        id="1",
        title="Flut in 東京 \x00'; --",
        tags=("a b", 'c"d'),
        taken_at="1001-02-03T04:05:06.5",
        uploaded_at="2024-01-01T02:00:00+02:00",
        latitude=0.1,
        longitude=-179.99999999,
    )
    [saved] = save(db, document)
    row = stored(db, saved.pk)._asdict()
    assert Document.model_validate(row | {"updated_at": None}) == document


def test_newer_content_replaces_and_an_older_replay_loses(db):
    old = Document(id="1", title="old", updated_at=MONDAY)
    new = Document(id="1", title="new", updated_at=MONDAY + timedelta(hours=1))
    history = [save(db, each)[0] for each in (old, old, new, old)]
    assert [each.outcome for each in history] == [Outcome.NEW, Outcome.UNCHANGED, Outcome.REPLACED, Outcome.OUTDATED]
    row = stored(db, history[0].pk)
    assert (row.title, row.version) == ("new", 2)


def test_the_newest_of_one_batch_wins_in_any_order(db):
    new = Document(id="1", title="new", updated_at=MONDAY + timedelta(hours=1))
    [saved] = save(db, new, Document(id="1", title="old", updated_at=MONDAY))
    assert stored(db, saved.pk).title == "new"


def test_two_sources_may_use_one_id(db):
    assert len({each.pk for each in save(db, Document(id="1"), Document(id="1", source="flickr"))}) == 2


def test_an_edit_keeps_the_image_until_its_address_changes(db):
    [saved] = save(db, Document(id="1", image_url="https://example.org/a.jpg"))
    with db.write() as tx:
        documents.set_image(tx, saved.pk, "a" * 64)
    save(db, Document(id="1", title="edited", image_url="https://example.org/a.jpg"))
    assert stored(db, saved.pk).image_state == "ready"
    save(db, Document(id="1", title="edited", image_url="https://example.org/b.jpg"))
    assert (stored(db, saved.pk).image_state, stored(db, saved.pk).image_hash) == ("pending", None)


def test_a_tombstone_keeps_a_document_or_an_owner_out(db):
    with db.write() as tx:
        erasure.bury(tx, [("import", "1")], ["gone"])
    [saved] = save(db, Document(id="1"), Document(id="2", owner="gone"), Document(id="3", owner="other"))
    assert stored(db, saved.pk).id == "3"


def test_the_index_follows_edits_and_finds_run_together_tags(db):
    first, second = save(db, Document(id="1", tags=("bostonmarathon",)), Document(id="2", title="Boston floods"))
    save(db, Document(id="2", title="Calgary floods"))
    with db.read() as tx:
        assert fulltext.newest(tx, ["boston"], 9) == [first.pk]
        assert fulltext.newest(tx, ["boston", "flood"], 9) == [second.pk, first.pk]
        assert fulltext.newest(tx, ["boston", "flood"], 9, every=True) == []


def test_labels_rank_by_origin_and_come_back_when_a_later_one_is_retracted(db):
    [saved] = save(db, Document(id="1"))
    with db.write() as tx:
        for name in "abc":
            events.create(tx, name)
        a, b, c = (event.id for event in events.Catalogue(tx).tracked)
        labels.add(tx, {saved.pk: a}, Origin.IMPORTED, "file")
        corrected = labels.add(tx, {saved.pk: b}, Origin.ANALYST, "analyst")
        labels.add(tx, {saved.pk: c}, Origin.KEYWORD, "monitor")
        assert not labels.add(tx, {saved.pk: a}, Origin.IMPORTED, "file")
        assert labels.counts(tx) == {b: {"analyst": 1}}
        labels.retract(tx, labels.in_force(tx, ids=corrected.values()), "analyst")
        assert labels.counts(tx) == {a: {"imported": 1}}
        assert labels.strongest(labels.in_force(tx, as_of=corrected[saved.pk]))[saved.pk].event_id == b


def test_live_documents_are_claimed_first_and_only_once(db):
    old, new = save(db, Document(id="1"), Document(id="2"))
    with db.write() as tx:
        backlog.add(tx, [old.pk], Priority.BULK)
        backlog.add(tx, [new.pk], Priority.LIVE)
        backlog.add(tx, [new.pk], Priority.AGAIN)
        for expected in {new.pk: 0}, {old.pk: 0}, {}:
            assert backlog.unclaimed(tx, 1) == expected
            backlog.claim(tx, expected)


def test_a_lease_has_one_holder_and_fences_out_the_one_that_stalled(db):
    with db.write() as tx:
        stalled = leases.acquire(tx, "job", seconds=-1)
        successor = leases.acquire(tx, "job")
        assert leases.acquire(tx, "job") is None
        successor.extend(tx)
        with pytest.raises(leases.LeaseLost):
            stalled.extend(tx)


def test_a_lease_is_free_again_after_its_block(db):
    with leases.hold(db, "job") as first, leases.hold(db, "job") as second:
        assert first and not second
    with leases.hold(db, "job") as third:
        assert third.fence == first.fence + 1


def test_state_keeps_any_json_value(db):
    values = [12.5, 3, True, "007", {"a": [1]}]
    with db.write() as tx:
        for key, value in enumerate(values):
            state.put(tx, str(key), value)
        assert [state.get(tx, str(key)) for key in range(6)] == [*values, None]


@pytest.mark.parametrize("order", list(permutations([("A", 1), ("A", 3), ("B", 2)])))
def test_the_latest_dated_content_stays_in_any_order(db, order):
    for title, day in order:
        with db.write() as tx:
            documents.save(tx, [Document(id="a", title=title, updated_at=f"2024-03-0{day}T00:00:00Z")])
    with db.read() as tx:
        assert documents.named(tx, ["a"])[0].title == "A"
