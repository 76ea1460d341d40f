"""Events that overlap, merge or change while documents flow."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from bmm import synthetic
from bmm.definitions import keyword_hits
from monitor.analysis import status
from monitor.clock import now
from monitor.documents.document import Document, as_post
from monitor.errors import UserError
from monitor.events import tracking
from monitor.pipeline import intake
from monitor.pipeline.handler import Handler
from monitor.pipeline.predictor import Predictor
from monitor.store.schema.documents import documents
from monitor.store.schema.events import current_labels
from monitor.training import sampling, schedule
from monitor.training.retrain import retrain
from tests.support import samples
from tests.support.needs import sqlite_only
from tests.support.trained import catch_up, results, train

FIRST, SECOND = synthetic.events(2)
JUNE, JULY = datetime(2025, 6, 20, tzinfo=UTC), datetime(2025, 7, 20, tzinfo=UTC)
WEEK = timedelta(days=7)


def learn(db, settings):
    assert retrain(db, settings).outcome == "promoted"
    return results(catch_up(Handler(db)).db)


@sqlite_only
@pytest.mark.parametrize("keywords_alone", [True, False])
def test_a_second_event_of_the_same_kind_and_place_is_told_apart_by_its_dates(db, settings, keywords_alone):
    rows, months = samples.sample(700, seed=1), {"june": JUNE, "july": JULY}
    wanted = {}
    for number, row in enumerate(rows):
        name = list(months)[number % 2]
        row.document = row.document.model_copy(update={"uploaded_at": months[name], "taken_at": None})
        if row.label == FIRST.name:
            wanted[row.document.id] = name
        row.label = None if keywords_alone or number >= 400 else wanted.get(row.document.id, "none")
    for name, time in months.items():
        tracking.add(db, name, "analyst", query=FIRST.query, starts_at=time - WEEK, ends_at=time + WEEK)
    samples.load(db, rows)
    found = learn(db, settings)
    right = [found[name]["event"] == event for name, event in wanted.items() if not found[name]["label"]]
    assert sum(right) / len(right) > 0.75


@sqlite_only
def test_a_closed_events_keywords_can_be_tracked_again(db):
    tracking.add(db, "old", "analyst", query="volcano")
    tracking.close(db, "old", "analyst")
    with db.write() as tx:
        intake.accept(tx, [Document(id="a", title="volcano")])
    assert len(tracking.add(db, "new", "analyst", query="volcano").hits) == 1


@sqlite_only
def test_a_broad_query_takes_no_document_that_fits_a_learned_event_better(db, settings):
    handler = train(db, settings)
    tracking.edit(db, FIRST.name, "analyst", query=FIRST.query)
    tracking.add(db, "broad", "analyst", query=FIRST.query.split()[0])
    handler.handle([Document(id="a", title=FIRST.query)])
    assert results(db)["a"]["event"] == FIRST.name


@sqlite_only
def test_what_a_merged_events_keywords_found_survives_the_next_retrain(db, settings):
    samples.load(db, samples.sample(600, seed=1, labelled=False))
    tracking.add(db, FIRST.name, "analyst", query=FIRST.query)
    tracking.add(db, SECOND.name, "analyst", query=SECOND.query)
    moved = [name for name, record in results(db).items() if record["event"] == SECOND.name]
    tracking.merge(db, SECOND.name, FIRST.name, "analyst")
    found = learn(db, settings)
    assert Counter(found[name]["event"] for name in moved)[FIRST.name] > 0.9 * len(moved)


def test_an_event_can_take_the_name_of_one_that_was_merged_into_it(db):
    for name in ("flood", "floods"):
        tracking.add(db, name, "analyst")
    tracking.merge(db, "flood", "floods", "analyst")
    assert tracking.edit(db, "floods", "analyst", name="flood").event.name == "flood"
    assert tracking.edit(db, "floods", "analyst", notes="Both names work.").event.name == "flood"


@sqlite_only
def test_an_interrupted_merge_is_finished_by_merging_again(db, monkeypatch):
    with db.write() as tx:
        intake.accept(tx, [Document(id="a", title="volcano")])
    tracking.add(db, "volcano", "analyst", query="volcano")
    tracking.add(db, "eruption", "analyst")
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(tracking, "decide_results", lambda *_: 1 / 0)
        tracking.merge(db, "volcano", "eruption", "analyst")
    tracking.merge(db, "volcano", "eruption", "analyst")
    with db.read() as tx:
        assert [(each["name"], each["documents"]) for each in status.event_summaries(tx)] == [("eruption", 1)]
    with pytest.raises(UserError, match="one event already"):
        tracking.merge(db, "volcano", "eruption", "analyst")


@sqlite_only
def test_dates_narrowed_while_the_model_works_still_hold(db, settings, monkeypatch):
    handler, answers = train(db, settings), Predictor.answers

    def narrow_meanwhile(*arguments):
        monkeypatch.undo()
        tracking.edit(db, FIRST.name, "analyst", ends_at=JUNE)
        catch_up(Handler(db))
        return answers(*arguments)

    monkeypatch.setattr(Predictor, "answers", narrow_meanwhile)
    late = [row.document for row in samples.sample(50, seed=1) if row.label == FIRST.name]
    handler.handle([each.model_copy(update={"uploaded_at": JULY, "taken_at": None}) for each in late])
    found = results(catch_up(handler).db)
    assert FIRST.name not in {found[each.id]["event"] for each in late}


@sqlite_only
def test_old_documents_return_when_dates_are_widened_again(db, settings):
    handler = train(db, settings)
    handler.handle([row.document for row in samples.sample(50, seed=1)])
    before = {name: record["event"] for name, record in results(db).items()}
    with db.write() as tx:
        tx.execute(update(documents).values(received_at=now() - timedelta(days=20)))
    tracking.edit(db, FIRST.name, "analyst", ends_at=datetime(1990, 1, 1))
    assert {name: record["event"] for name, record in results(catch_up(handler).db).items()} != before
    tracking.edit(db, FIRST.name, "analyst", ends_at=None)
    assert {name: record["event"] for name, record in results(catch_up(handler).db).items()} == before


@sqlite_only
def test_an_event_learned_from_one_hit_keeps_the_next_ones_and_is_learned_again(db, settings):
    rows = samples.sample(500, seed=1)
    first, *later = (row.document for row in rows if keyword_hits([as_post(row.document)], {"a": FIRST.query}) == ["a"])
    samples.load(db, [row for row in rows if row.label != FIRST.name])
    Handler(db).handle([first])
    tracking.add(db, FIRST.name, "analyst", query=FIRST.query)
    learn(db, settings)
    catch_up(Handler(db)).handle(later)
    found = results(db)
    assert {found[each.id]["event"] for each in later} == {FIRST.name}
    with db.read() as tx:
        assert f"joined '{FIRST.name}'" in schedule.due(tx, settings, patient=False)
    assert learn(db, settings)[first.id]["basis"] == "model"
    with db.read() as tx:
        assert schedule.due(tx, settings, patient=False) is None


@sqlite_only
def test_labels_that_were_committed_during_a_merge_follow_it(db):
    samples.load(db, [row for row in samples.sample(50) if row.label == FIRST.name])
    merged = sampling.draw(db, seed=0).training[0].event_id
    tracking.add(db, "other", "analyst")
    into = tracking.merge(db, FIRST.name, "other", "analyst")
    with db.write() as tx:
        late = tx.execute(update(current_labels).values(event_id=merged)).rowcount  # as PostgreSQL can leave them
        assert [each["labels"] for each in status.event_summaries(tx)] == [late]
    assert {each.event_id for each in sampling.draw(db, seed=0).training} == {into.id}
