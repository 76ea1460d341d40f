"""Spot checks, names and look-alikes, on pages, in the API and in `events show`."""

import json
import shlex

import pytest

from monitor.discovery import finder
from monitor.events import tracking
from monitor.training.retrain import retrain
from tests.support.console import classify_backlog, client, new_token, page
from tests.support.needs import sqlite_only
from tests.support.stories import store, story

CHECK, BRIEFING = "/api/events/1/spot-check", "/events/1/briefing?since=2020-01-01"


@pytest.fixture
def api(db, settings):
    store(db, "chat", story("town", "chat", 400, days=(0, 10)))
    store(db, "calgary", story("Calgary", "flood", 80, days=(2, 3)))
    store(db, "manila", story("Manila", "flood", 80, 1, days=(6, 7)))
    tracking.add(db, "floods", "analyst", query="calgary flood")
    retrain(db, settings)
    classify_backlog(db)
    return client(db, settings)


def judge(api, documents, wrong=0):
    for at, document in enumerate(documents):
        judgement = {"document": document["number"], "belongs": at >= wrong}
        answer = api.post(f"{CHECK}/judgements", json=judgement).raise_for_status().json()
    return answer


def test_a_list_is_unchecked_until_a_spot_check_has_measured_it(api, db, settings, monitor):
    drawn = api.post(CHECK).raise_for_status().json()["waiting"]
    assert (len(drawn), {each["event"] for each in drawn}) == (20, {"floods"})
    assert judge(api, drawn[:19], wrong=2)["measured"] is None
    assert "20 of 20" in page(api, "/events/1/spot-check").text
    assert all("This list is unchecked" in page(api, path).text for path in ("/events/1", BRIEFING))
    assert "unchecked" in monitor("events", "show", "floods").stdout

    judge(api, drawn[19:])
    said = "found 18 of 20 random documents to be about this event: 90%, with a 95% interval of 70% to 97%"
    for path in "/events/1", "/events/1/spot-check", BRIEFING:
        text = page(api, path).text
        assert said in text and "unchecked" not in text and "Another model" not in text
    assert "18 of 20 right" in monitor("events", "show", "floods").stdout
    assert api.get("/api/events/1").json()["documents"] == 78

    retrain(db, settings)
    again = api.post(CHECK).json()
    assert (again["measured"]["right"], again["measured"]["retrained"]) == (18, True)
    assert not {each["number"] for each in again["waiting"]} & {each["number"] for each in drawn}
    api.patch("/api/events/1", json={"query": "manila flood"}).raise_for_status()
    assert api.get(CHECK).json() == {"measured": None, "waiting": []}


@sqlite_only
def test_a_spot_check_refuses_what_it_did_not_draw(api, db, settings):
    assert api.post(f"{CHECK}/judgements", json={"document": 1, "belongs": True}).status_code == 404
    empty = api.post("/api/events", json={"name": "empty"}).json()["id"]
    assert "lists no document" in api.post(f"/api/events/{empty}/spot-check").json()["detail"]
    reader = client(db, settings, on_loopback=False, token=new_token(db, "reader", read_only=True))
    assert reader.post(CHECK).status_code == 403
    assert not [each for each in page(reader, "/events/1").values("data-api") if each.startswith("POST /api/events")]


@sqlite_only
def test_the_page_shows_names_and_rivals_whose_buttons_work(api):
    shown = page(api, "/events/1")
    assert "Names it is known by calgary 80" in shown.text
    assert "manila 80 documents Same event A different event" in shown.text
    different = json.loads(shown.values("data-body")[-1])
    after = api.post("/api/events/1/names", json=different).raise_for_status().json()
    assert (after["struck"], after["rivals"][0]["different"]) == (["manila"], True)


@sqlite_only
def test_the_commands_that_events_show_offers_work(api, monitor):
    [line] = [line for line in monitor("events", "show", "floods").stdout.splitlines() if line.startswith("manila")]
    monitor(*shlex.split(line.split("monitor")[1]))
    monitor("retrain")
    shown = monitor.json("events", "show", "floods")
    assert ({each["name"] for each in shown["names"]}, shown["rivals"]) == ({"calgary", "manila"}, [])
    assert "--add" in monitor("events", "names", "floods", status=1).stderr


@sqlite_only
def test_a_candidate_that_shares_a_word_is_offered(api, db, settings):
    store(db, "lagos", story("Lagos", "flood", 80, 2, days=(20, 21), keyword=True))
    classify_backlog(db)
    while finder.step(db, settings):
        pass
    [candidate] = api.get("/api/events/1/names").json()["candidates"]
    assert "lagos" in candidate["names"]
    assert f"POST /api/candidates/{candidate['candidate']}/adopt" in page(api, "/events/1").values("data-api")
