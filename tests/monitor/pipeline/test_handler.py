"""The batch handler and the actions around it, on both databases."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from bmm import synthetic
from bmm.vision.featurizer import ImageFeaturizer
from monitor.analysis import status
from monitor.documents.document import Document
from monitor.errors import UserError
from monitor.events import labelling, tracking
from monitor.pipeline import intake
from monitor.pipeline.handler import Handler
from monitor.pipeline.predictor import Predictor
from monitor.store.documents import backlog
from monitor.store.schema.operations import dead_letters
from monitor.training.retrain import retrain
from tests.support import samples
from tests.support.needs import sqlite_only
from tests.support.trained import catch_up, results, train

FIRST, SECOND, THIRD = samples.EVENTS
QUERY = synthetic.events(1)[0].query


def stream(n=100, **options):
    rows = samples.sample(n, seed=1, **options)
    return [row.document for row in rows], {row.document.id: row.label for row in rows}


def agreement(db, truth):
    found = results(db)
    return sum(found[name]["event"] == label for name, label in truth.items()) / len(truth)


def typical(name, **fields):
    """A document that is plainly about the first event."""
    row = next(row for row in samples.sample(100, seed=2) if row.label == FIRST)
    return Document(id=name, title=QUERY, description=row.document.description, tags=row.document.tags, **fields)


def label(db, document_id, event):
    with db.read() as tx:
        pk = labelling.find(tx, document_id).pk
    return labelling.label(db, [pk], event, "analyst")


def assert_totals_match(db):
    with db.read() as tx:
        totals = {each["name"]: each["documents"] for each in status.event_summaries(tx) if each["documents"]}
    assert totals == Counter(record["event"] for record in results(db).values() if record["event"] != "none")


def test_documents_wait_for_the_first_model(db, settings):
    documents, truth = stream()
    Handler(db).handle(documents)
    assert results(db) == {}
    train(db, settings)
    assert agreement(db, truth) > 0.85
    assert_totals_match(db)


def test_a_replay_changes_nothing(db, settings):
    handler, (documents, _) = train(db, settings), stream()
    handler.handle(documents)
    before = results(db)
    handler.handle(documents)
    counts = samples.load(db, samples.sample(200))
    catch_up(handler)
    assert (counts["unchanged"], counts["labels"]) == (200, 0)
    assert results(db) == before
    assert_totals_match(db)


def test_newer_content_is_classified_again_and_keeps_its_label(db, settings):
    handler = train(db, settings)
    handler.handle([Document(id="a", title="IMG_0520")])
    label(db, "a", SECOND)
    handler.handle([typical("a")])
    assert results(db)["a"].items() >= {"event": SECOND, "label": SECOND, "predicted": FIRST, "revision": 3}.items()


def test_undoing_a_label_brings_the_models_answer_back(db, settings):
    train(db, settings).handle([typical("a")])
    label_ids = label(db, "a", "none")
    assert results(db)["a"]["event"] == "none"
    labelling.undo(db, label_ids, "analyst")
    assert results(db)["a"].items() >= {"event": FIRST, "label": None, "basis": "model", "revision": 3}.items()
    assert_totals_match(db)


def test_an_outdated_worker_cannot_overwrite_a_newer_result(db, settings):
    outdated = train(db, settings)
    retrain(db, settings, seed=1)
    current = catch_up(Handler(db))
    current.handle([typical("a")])
    outdated.handle([typical("a"), typical("b")])
    assert [results(db)[name]["model"] for name in "ab"] == [2, 1]
    catch_up(current)
    assert results(db)["b"]["model"] == 2


def test_keyword_hits_show_at_once_and_the_model_finds_the_rest(db, settings):
    _, truth = stream(600)
    samples.load(db, samples.sample(600, seed=1, labelled=False))
    tracked = tracking.add(db, FIRST, "analyst", query=QUERY)
    provisional = results(db)
    assert len(provisional) == len(tracked.hits) > 10
    assert {(each["event"], each["basis"], each["label"]) for each in provisional.values()} == {
        (FIRST, "keyword", None)
    }

    assert retrain(db, settings).outcome == "promoted"
    catch_up(Handler(db))
    found = {name for name, record in results(db).items() if record["event"] == FIRST}
    assert {record["basis"] for record in results(db).values()} == {"model"}
    assert Counter(truth[name] for name in found - set(provisional)).most_common(1)[0][0] == FIRST


def test_a_changed_query_takes_its_old_hits_back(db):
    with db.write() as tx:
        intake.accept(tx, [Document(id="a", title="volcano"), Document(id="b", title="glacier")])
    tracking.add(db, "news", "analyst", query="volcano")
    tracking.edit(db, "news", "analyst", query="glacier")
    assert {name: record["event"] for name, record in results(db).items()} == {"a": "none", "b": "news"}


def test_a_new_events_hits_are_provisional_in_the_stream_too(db, settings):
    handler = train(db, settings)
    tracking.add(db, "eruption", "analyst", query="volcano")
    handler.handle([Document(id="a", title="The volcano")])
    assert results(db)["a"].items() >= {"event": "eruption", "basis": "keyword"}.items()


def test_dates_and_a_place_keep_a_lookalike_out(db, settings):
    handler, june = train(db, settings), datetime(2025, 6, 20, tzinfo=UTC)
    handler.handle(
        [
            typical("in time", uploaded_at=june),
            typical("uploaded late", uploaded_at=june + timedelta(days=60), taken_at=june),
            typical("a month later", uploaded_at=june + timedelta(days=30)),
            typical("elsewhere", uploaded_at=june, latitude=-30, longitude=100),
        ]
    )
    tracking.edit(db, FIRST, "analyst", ends_at=june + timedelta(days=5), latitude=50, longitude=10, radius_km=3000)
    found = results(catch_up(handler).db)
    events = [found[name]["event"] for name in ("in time", "uploaded late", "a month later", "elsewhere")]
    assert events == [FIRST, FIRST, "none", "none"]


def test_a_closed_event_keeps_its_past_and_takes_nothing_new(db, settings):
    handler = train(db, settings)
    handler.handle([typical("before")])
    tracking.close(db, FIRST, "analyst")
    handler.handle([typical("after")])
    assert retrain(db, settings).outcome == "promoted"
    found = results(catch_up(handler).db)
    assert (found["before"]["event"], found["after"]["event"]) == (FIRST, "none")


def test_a_rename_and_a_merge_survive_a_replay(db, settings):
    handler = train(db, settings)
    tracking.edit(db, SECOND, "analyst", name="Renamed ")
    tracking.merge(db, FIRST, "renamed", "analyst")
    assert samples.load(db, samples.sample(200))["labels"] == 0
    handler.handle([typical("a")])
    assert results(db)["a"]["event"] == "renamed"
    assert {record["label"] for record in results(db).values()} == {"renamed", THIRD, "none", None}
    assert_totals_match(db)


@pytest.mark.parametrize(
    ("name", "details", "cause"),
    [
        ("none", {}, "no event"),
        (" ", {}, "needs a name"),
        ("a", {"query": "-rain"}, "Bad query"),
        ("a", {"latitude": 1.0}, "needs a latitude, a longitude"),
        ("a", {"latitude": 91, "longitude": 0, "radius_km": 1}, "within ±90"),
        ("a", {"starts_at": datetime(2020, 2, 1), "ends_at": datetime(2020, 1, 1)}, "ends before"),
    ],
)
@sqlite_only
def test_a_bad_event_is_refused_with_its_cause(db, name, details, cause):
    with pytest.raises(UserError, match=cause):
        tracking.add(db, name, "analyst", **details)


def test_a_document_that_keeps_failing_is_isolated(db, settings, monkeypatch):
    handler, (documents, truth) = train(db, settings), stream(20)
    answers = Predictor.answers

    def choke_on_poison(self, posts, *rest):
        if any(post.title == "poison" for post in posts):
            raise MemoryError
        return answers(self, posts, *rest)

    monkeypatch.setattr(Predictor, "answers", choke_on_poison)
    with db.write() as tx:
        intake.accept(tx, [*documents[:10], Document(id="bad", title="poison"), *documents[10:]])
    for _ in range(5):
        with pytest.raises(MemoryError):
            catch_up(handler)
    catch_up(handler)
    assert truth.keys() <= results(db).keys()
    with db.read() as tx:
        assert backlog.is_empty(tx)
        assert [b"poison" in value for value in tx.scalars(select(dead_letters.c.value))] == [True]


def test_a_late_image_brings_a_second_result_and_no_image_is_decoded_twice(db, settings, monkeypatch):
    decoded = []
    transform = ImageFeaturizer.transform
    monkeypatch.setattr(ImageFeaturizer, "transform", lambda self, each: decoded.extend(each) or transform(self, each))
    handler = train(db, settings, n=80, images=1.0)
    retrain(db, settings, seed=1)
    catch_up(handler).handle([Document(id="late", title="IMG_0520", image_url="https://example.org/a.jpg")])
    assert results(db)["late"].items() >= {"revision": 1, "image_state": "pending"}.items()

    image = next(row.image for row in samples.sample(20, seed=3, images=1.0) if row.label == FIRST)
    with db.write() as tx:
        intake.attach_image(tx, labelling.find(tx, "late").pk, image)
    assert results(catch_up(handler).db)["late"].items() >= {"revision": 2, "image_state": "ready"}.items()
    assert len(decoded) == len(set(decoded)) > 60
