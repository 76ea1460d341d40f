import orjson
import pytest
from sqlalchemy import func, select

from monitor.documents.document import Document
from monitor.events import labelling, tracking
from monitor.pipeline import intake
from monitor.sources import images, watching
from monitor.sources.flickr import crawler, rechecking
from monitor.sources.inbox import Inbox
from monitor.store import Catalogue, schema
from monitor.store.collection import rechecks
from monitor.store.documents import erasure
from monitor.store.events import results
from monitor.store.operations import outbox
from monitor.upkeep import erasing
from tests.support.collecting import Clock, crawl, settings_for, stored, until_idle
from tests.support.flickr import UNAVAILABLE
from tests.support.needs import sqlite_only

TABLES = schema.whole().tables


class Collection:
    def __init__(self, db, flickr, clock):
        self.db, self.flickr, self.clock, self.settings = db, flickr, clock, settings_for(flickr)
        watching.add(db, "floods", "test", "flood")
        tracking.add(db, "calgary", "test")
        with db.write() as tx:
            outbox.set_open(tx, True)

    def collect(self):
        crawl(self.db, crawler.Crawler(self.db, self.settings, Inbox(self.db)))
        fetcher = images.ImageFetcher(self.db, self.settings, flickr=True)
        until_idle(self.db, fetcher)
        fetcher.close()

    def recheck(self, after_hours=25):
        """Returns the ids that Flickr was asked about."""
        self.clock.advance(hours=after_hours)
        self.flickr.calls.clear()
        rechecker = rechecking.Rechecker(self.db, self.settings, Inbox(self.db))
        while rechecker.step():
            pass
        return [call["photo_id"] for call in self.flickr.calls if call["method"].endswith("getInfo")]

    def label(self, photo):
        labelling.label(self.db, [stored(self.db)[photo.id].pk], "calgary", "analyst")

    def total(self):
        with self.db.read() as tx:
            return results.event_totals(tx).get(Catalogue(tx).named("calgary").id, 0)

    def count(self, table):
        with self.db.read() as tx:
            return tx.scalar(select(func.count()).select_from(TABLES[table]))

    def published(self):
        with self.db.read() as tx:
            batches = tx.scalars(select(TABLES["outbox"].c.messages).order_by(TABLES["outbox"].c.id))
            messages = [value for batch in batches for _, value in orjson.loads(batch)]
        return [(each["revision"], "deleted" if each.get("deleted") else each["event"]) for each in messages]

    def everything(self):
        with self.db.read() as tx:
            return repr([tx.execute(select(table)).all() for table in TABLES.values()])


@pytest.fixture
def collection(db, flickr, monkeypatch):
    return Collection(db, flickr, Clock(monkeypatch))


def test_a_private_photo_loses_its_content_survives_a_replay_and_returns_with_its_label(db, flickr, collection):
    photo = flickr.add("Zanzibar flood", description="quokka", tags=("xylophone",), owner="77@N07", image=True)
    collection.collect()
    collection.label(photo)
    replay = Document.model_validate(stored(db)[photo.id]._asdict() | {"image_hash": None})
    assert (collection.total(), collection.count("images")) == (1, 1)

    photo.public = False
    assert collection.recheck() == [photo.id]
    with db.write() as tx:
        intake.accept(tx, [replay])
        intake.accept(tx, [replay.model_copy(update={"updated_at": None})])
    assert not any(trace in collection.everything().lower() for trace in ("zanzibar", "quokka", "xylophon", "77@n07"))
    assert (collection.total(), collection.count("images"), collection.count("backlog")) == (0, 0, 0)

    photo.public, photo.secret = True, "def456"
    assert collection.recheck() == [photo.id]
    collection.collect()
    row = stored(db)[photo.id]
    assert (row.title, row.image_state, row.withdrawn_at, collection.total()) == ("Zanzibar flood", "ready", None, 1)
    assert collection.published() == [(1, "calgary"), (2, "deleted"), (3, "calgary")]


def test_displayed_photos_come_first_then_labelled_ones_within_the_share(db, flickr, collection):
    photos = [flickr.add("flood") for _ in range(40)]
    collection.collect()
    collection.label(photos[35])
    rechecks.note_displayed(db, [stored(db)[photos[38].id]])
    assert collection.recheck(after_hours=1) == []
    first = collection.recheck()
    assert (first[:2], len(first)) == ([photos[38].id, photos[35].id], 30)
    assert sorted(first + collection.recheck(after_hours=0.1)) == [photo.id for photo in photos]


@sqlite_only
def test_a_search_that_shows_a_withdrawn_photo_prompts_a_check_and_no_more(db, flickr, collection):
    photo = flickr.add("flood")
    collection.collect()
    photo.public = False
    collection.recheck()
    assert collection.recheck() == []
    photo.public, photo.uploaded = True, collection.clock.ago(minutes=1)
    collection.collect()
    assert stored(db)[photo.id].title == ""
    collection.recheck(after_hours=0)
    assert stored(db)[photo.id].title == "flood"


@sqlite_only
def test_a_recheck_takes_in_edits_and_an_error_withdraws_nothing(db, flickr, collection):
    edited, same = flickr.add("flood", image=True), flickr.add("flood", tags=("bow",), position=(51.0, -114.0))
    collection.collect()
    flickr.faults.append(UNAVAILABLE)
    edited.title, edited.updated = "Bow flood", collection.clock.ago(hours=-1)
    collection.recheck()
    collection.recheck(after_hours=1)
    rows = stored(db)
    assert (rows[edited.id].title, rows[edited.id].image_state, rows[same.id].version) == ("Bow flood", "ready", 1)


@sqlite_only
def test_an_import_that_only_calls_itself_flickr_is_not_asked_about(db, collection):
    with db.write() as tx:
        intake.accept(tx, [Document(source="flickr", id="17", title="an alias")])
    rechecks.note_displayed(db, stored(db).values())
    assert collection.recheck() == []


@sqlite_only
def test_a_photo_does_not_return_once_its_owner_was_forgotten(db, flickr, collection):
    photo = flickr.add("flood")
    collection.collect()
    collection.label(photo)
    photo.public = False
    collection.recheck()
    with db.write() as tx:
        erasure.bury(tx, owners=[photo.owner])
    photo.public = True
    collection.recheck()
    assert (stored(db), collection.count("labels")) == ({}, 0)


def test_erasing_keeps_an_image_for_as_long_as_another_document_has_it(db, flickr, collection):
    first = flickr.add("flood", image=True)
    second = flickr.add("flood again", image=flickr.answer_request(f"/images/{first.id}_abc123_z.jpg", {}).body)
    collection.collect()
    collection.label(first)
    for photo, images_left in ((first, 1), (second, 0)):
        pk = stored(db)[photo.id].pk
        with db.write() as tx:
            assert erasing.erase(tx, [pk, 10**6]) == 1
        assert collection.count("images") == images_left
    assert (stored(db), collection.total(), collection.count("labels")) == ({}, 0, 0)
    assert collection.published() == [(1, "calgary"), (2, "deleted"), (1, "deleted")]
