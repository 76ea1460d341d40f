"""An event's query, dates, place and names are inputs to the model."""

import pytest

from monitor.analysis import findings, review
from monitor.errors import UserError
from monitor.events import keywords, naming, tracking
from monitor.pipeline.handler import Handler
from monitor.training import relevance, sampling, schedule
from monitor.training.retrain import retrain
from tests.support.needs import sqlite_only
from tests.support.stories import store, story
from tests.support.trained import catch_up, results

CALGARY = {"latitude": 51.05, "longitude": -114.07}
MANILA = {"latitude": 14.6, "longitude": 120.98}


def learn(db, settings):
    assert retrain(db, settings).outcome == "promoted"


def found(db, ids, field="event"):
    catch_up(Handler(db))
    stored = results(db)
    return {stored[each][field] for each in ids}


@pytest.fixture(autouse=True)
def chatter(db):
    return store(db, "chat", story("town", "chat", 400))


@sqlite_only
def test_hits_known_to_be_elsewhere_teach_what_the_event_is_not(db, settings):
    store(db, "here", story("Calgary", "flood", 80, keyword=True, **CALGARY))
    store(db, "there", story("Manila", "flood", 80, 1, keyword=True, **MANILA))
    store(db, "unplaced", story("Manila", "flood", 80, 2, keyword=True))
    tracking.add(db, "calgary", "analyst", query="flood", radius_km=50, **CALGARY)
    learn(db, settings)
    assert found(db, store(db, "manila", story("Manila", "flood", 30, 3, keyword=True))) == {"none"}
    assert found(db, store(db, "calgary", story("Calgary", "flood", 30, 3, keyword=True))) == {"calgary"}


@sqlite_only
def test_a_new_query_counts_at_once_and_after_a_retrain(db, settings):
    earlier = store(db, "calgary", story("Calgary", "flood", 80))
    tracking.add(db, "it", "analyst", query="calgary flood")
    learn(db, settings)
    assert found(db, earlier) == {"it"}
    tracking.edit(db, "it", "analyst", query="lisbon earthquake")
    assert retrain(db, settings).outcome == "skipped"
    floods = earlier + store(db, "more", story("Calgary", "flood", 30, 1, keyword=True))
    quakes = store(db, "lisbon", story("Lisbon", "quake", 30, keyword=True))
    assert (found(db, floods), found(db, quakes), found(db, quakes, "basis")) == ({"none"}, {"it"}, {"keyword"})
    learn(db, settings)
    assert (found(db, floods), found(db, quakes), found(db, quakes, "basis")) == ({"none"}, {"it"}, {"model"})


@sqlite_only
@pytest.mark.parametrize("query", ["calgary flood", "calgary flood river", "calgary"])
def test_a_closed_event_leaves_new_documents_to_its_successor(db, settings, query):
    earlier = store(db, "earlier", story("Calgary", "flood", 120, keyword=True))
    tracking.add(db, "first", "analyst", query="calgary flood")
    learn(db, settings)
    assert found(db, earlier) == {"first"}
    tracking.close(db, "first", "analyst")
    tracking.add(db, "second", "analyst", query=query)
    store(db, "next", story("Calgary", "flood", 10, 1, keyword=True))
    learn(db, settings)
    assert found(db, store(db, "later", story("Calgary", "flood", 30, 2, keyword=True))) == {"second"}
    assert found(db, earlier) == {"first"}


def test_hits_are_found_behind_any_number_of_documents_with_one_keyword(db, monkeypatch):
    monkeypatch.setattr(keywords, "MOST_EXAMINED", 100)
    store(db, "hit", story("Calgary", "flood", 50, keyword=True))
    store(db, "flood", story("town", "flood", 150, keyword=True))
    store(db, "calgary", story("Calgary", "chat", 150))
    assert len(tracking.add(db, "calgary", "analyst", query="calgary flood").hits) == 50


@sqlite_only
def test_a_small_events_hits_are_surer_than_its_guesses(db, settings):
    hits = store(db, "hit", story("Calgary", "flood", 4, keyword=True))
    guesses = store(db, "guess", story("Calgary", "fire", 4))
    tracking.add(db, "calgary", "analyst", query="calgary flood")
    learn(db, settings)
    assert (found(db, hits), found(db, hits, "basis")) == ({"calgary"}, {"model"})
    listed = [each["probability"] for name, each in results(db).items() if name in guesses and each["event"] != "none"]
    assert min(found(db, hits, "probability")) > max([0.9, *listed])


def test_a_small_event_in_a_large_store_is_sampled_whole(db, monkeypatch):
    monkeypatch.setattr(relevance, "MOST_RANDOM", 100)
    store(db, "hit", story("Bowness near Calgary", "flood", 20, keyword=True))
    store(db, "other-language", story("Bowness", "hochwasser", 20))
    store(db, "later", story("town", "chat", 1560, 1))
    monkeypatch.setattr(relevance, "DOCUMENTS_OF_A_WORD", 60)
    tracking.add(db, "calgary", "analyst", query="calgary flood")
    drawn = sampling.draw(db, seed=0).unlabelled
    assert [drawn.get(pk) for pk in range(401, 441)] == [1] * 40
    assert len(drawn) < 400
    assert sum(drawn.values()) == pytest.approx(2000, rel=0.1)


def test_a_rival_is_shown_and_can_be_made_part_of_the_event(db, settings):
    store(db, "calgary", story("Calgary", "flood", 80))
    manila = store(db, "manila", story("Manila", "flood", 80, 1))
    event = tracking.add(db, "floods", "analyst", query="calgary flood").event
    learn(db, settings)
    with db.read() as tx:
        [rival] = findings.of_event(tx, event).rivals
    assert (rival.name, rival.different, found(db, manila)) == ("manila", False, {"none"})
    naming.judge(db, event, "#Manila", True, "analyst")
    with db.read() as tx:
        assert "names of 'floods'" in schedule.due(tx, settings)
    learn(db, settings)
    assert found(db, manila) == {"floods"}
    with db.read() as tx:
        assert findings.Name("manila", 80, True) in findings.of_event(tx, event).names
        assert any("Manila" in each["title"] and each["probability"] > 0.9 for each in review.queue(tx, 9))
    naming.judge(db, event, "manila", False, "analyst")
    learn(db, settings)
    assert found(db, manila) == {"none"}


@sqlite_only
@pytest.mark.parametrize(
    ("name", "belongs", "cause"),
    [("the", True, "no word"), ("x" * 101, True, "limit"), ("Calgary", False, "keywords"), ("lagos", None, "neither")],
)
def test_a_bad_name_is_refused_with_its_cause(db, name, belongs, cause):
    event = tracking.add(db, "floods", "analyst", query="calgary flood").event
    with pytest.raises(UserError, match=cause):
        naming.judge(db, event, name, belongs, "analyst")
