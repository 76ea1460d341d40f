import csv
import io
import json
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from monitor.files import receiving
from monitor.store.events import listings
from tests.support.console import client, every_page, new_token

START = datetime(2013, 6, 20, tzinfo=UTC)


@pytest.fixture
def api(db, settings):
    return client(db, settings)


@pytest.fixture
def stocked(api, db):
    """Sixty posts of a flood, two an hour, which its keywords match; every third is about a bridge."""
    posts = [
        {
            "id": str(number),
            "title": f"Harbour flood {'bridge' if number % 3 == 0 else 'street'}",
            "tags": ["ferry"] if number == 5 else [],
            "uploaded_at": (START + timedelta(hours=number // 2)).isoformat(),
            "latitude": number,
            "longitude": 10,
        }
        for number in range(60)
    ]
    api.post("/api/documents", json=posts).raise_for_status()
    api.post("/api/events", json={"name": "flood", "query": "harbour flood"}).raise_for_status()
    return api


def ids(api, **parameters):
    return [int(each["id"]) for each in every_page(api, "/api/documents", **parameters)]


def number(api, document_id):
    return api.get("/api/documents", params={"id": document_id}).json()["items"][0]["number"]


def test_an_event_is_added_edited_closed_and_merged(api):
    added = api.post("/api/events", json={"name": "Harbour Flood", "ends_at": "2013-07-01", "latitude": ""}).json()
    assert (added["name"], added["ends_at"][:19]) == ("harbour flood", "2013-07-01T23:59:59")
    edited = api.patch("/api/events/harbour flood", json={"name": "a/b", "notes": "Watch the pier"}).json()
    assert (edited["name"], edited["notes"], edited["ends_at"]) == ("a/b", "Watch the pier", added["ends_at"])
    assert api.post(f"/api/events/{added['id']}/close").json()["state"] == "closed"
    assert api.post(f"/api/events/{added['id']}/reopen").json()["state"] == "open"
    api.post("/api/events", json={"name": "storm"})
    assert api.post("/api/events/storm/merge", json={"into": "a/b"}).json()["id"] == added["id"]
    assert [event["name"] for event in api.get("/api/events").json()] == ["a/b"]


def test_bad_requests_name_their_cause(stocked):
    huge = "9" * 30
    for method, path, body, status, cause in [
        ("POST", "/api/events", {"name": "flood"}, 400, "taken"),
        ("POST", "/api/events", {"name": "x", "keywords": "y"}, 422, "keywords"),
        ("POST", "/api/events", {"name": "x", "latitude": 1}, 400, "radius"),
        ("POST", "/api/events", {"name": "x", "starts_at": "soon"}, 400, "soon"),
        ("PATCH", "/api/events/flood", {"name": None}, 422, "name"),
        ("GET", f"/api/events/{huge}", None, 404, "no event"),
        ("GET", "/api/events/a%00b", None, 404, "no event"),
        ("GET", f"/api/documents/{huge}", None, 422, "number"),
        ("GET", f"/api/documents/{2**40}", None, 404, "no document"),
        ("GET", f"/api/documents?cursor={huge}_1", None, 400, "cursor"),
        ("GET", "/api/documents?area=1,2,nan,4", None, 400, "area"),
        ("GET", "/api/documents?min_probability=2", None, 422, "min_probability"),
        ("GET", "/api/documents?text=the", None, 400, "nothing to look for"),
        ("GET", "/api/documents?limit=100000", None, 422, "limit"),
        ("GET", "/api/export?event=fire", None, 404, "fire"),
        ("POST", "/api/labels", {"event": "flood", "documents": [1, 999]}, 404, "999"),
        ("PUT", "/api/documents/1/verdict", {"verdict": "maybe"}, 422, "verified"),
        ("POST", "/api/models/rollback", None, 400, "No model"),
        ("GET", "/events/flood/briefing?timezone=../x", None, 400, "time zone"),
        ("GET", "/events/flood/briefing?since=0001-01-01", None, 400, "before"),
    ]:
        answer = stocked.request(method, path, json=body)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), (path, answer.text)
    assert stocked.get("/api/events/flood").json()["labels"] == 0


def test_documents_come_as_an_object_a_list_or_lines_and_a_bad_one_costs_no_other(api):
    one = {"id": 1, "source": "desk", "title": "Flood", "label": "Flood", "image": "a.jpg", "image_hash": "0" * 64}
    assert api.post("/api/documents", json=one).json().items() >= {"new": 1, "labels": 1}.items()
    assert api.post("/api/documents", json=[one, {"id": 2}]).json().items() >= {"new": 1, "unchanged": 1}.items()
    receipt = api.post("/api/documents", content='{"id": 3}\n{"id":\n{"title": "x"}\n{"id": 4}\n').json()
    assert (receipt["new"], [each["row"] for each in receipt["refused"]]) == (2, [2, 3])
    stored = api.get("/api/documents/1").json()
    assert (stored["source"], stored["label"], stored["image_state"], stored["event"]) == ("desk", "flood", None, None)
    too_many = json.dumps([{"id": each} for each in range(receiving.MAX_DOCUMENTS + 1)])
    for body in (b"", b"\xff", b"[1]", b"[" * 5000, b'{"title": "no id"}', too_many):
        assert api.post("/api/documents", content=body).status_code == 400
    assert api.get("/api/status").json()["documents"] == 4


@pytest.mark.parametrize(("window", "few"), [(10_000, 3000), (7, 3)])
def test_paging_gives_each_match_once_however_far_a_call_may_look(stocked, monkeypatch, window, few):
    monkeypatch.setattr(listings, "WINDOW", window)
    monkeypatch.setattr(listings, "FEW", few)
    stocked.put(f"/api/documents/{number(stocked, 8)}/verdict", json={"verdict": "false"})
    newest_first = list(reversed(range(60)))
    for chosen, expected in [
        ({}, newest_first),
        ({"text": "bridges"}, [each for each in newest_first if each % 3 == 0]),
        ({"text": "harbour -bridge"}, [each for each in newest_first if each % 3]),
        ({"text": "ferry"}, [5]),
        ({"text": "ferry bridge"}, []),
        ({"since": "2013-06-20T02:00", "until": "2013-06-20T04:00"}, [7, 6, 5, 4]),
        ({"area": "10,0,12,20"}, [12, 11, 10]),
        ({"verdict": "false"}, [8]),
        ({"min_probability": 0.9}, []),
    ]:
        assert ids(stocked, limit=5, **chosen) == ids(stocked, limit=9, event="flood", **chosen) == expected, chosen
        exported = stocked.get("/api/export", params=chosen | {"event": "flood"}).iter_lines()
        assert sorted((int(json.loads(line)["id"]) for line in exported), reverse=True) == expected


def test_labels_are_undone_and_one_person_is_reverted(stocked, db, settings):
    vandal = client(db, settings, token=new_token(db, "night-desk"))
    kept = stocked.post("/api/labels", json={"event": "flood", "documents": [1]}).json()
    vandal.post("/api/labels", json={"event": "none", "documents": [1, 2, 3]})
    assert ids(stocked, event="none") == [2, 1, 0]
    assert not {1, 2, 3} & {each["number"] for each in stocked.get("/api/review").json()}
    assert stocked.post("/api/labels/revert", json={"actor": "night-desk"}).json() == {"taken_back": 3}
    assert (ids(stocked, event="none"), stocked.get("/api/documents/1").json()["label"]) == ([], "flood")
    assert stocked.post("/api/labels/undo", json=kept).json() == {"taken_back": 1}
    assert stocked.get("/api/documents/1").json()["label"] is None
    actors = [entry["actor"] for entry in every_page(stocked, "/api/activity", limit=2)]
    assert actors == ["local", "local", "night-desk", "local", "operator", "local"]


def test_a_verdict_is_exported_and_leaves_the_result_alone(stocked):
    before = stocked.get("/api/documents/1").json()
    stocked.put("/api/documents/1/verdict", json={"verdict": "doubtful"})
    assert stocked.get("/api/documents/1").json() == before | {"verdict": "doubtful", "verdict_by": "local"}
    sheet = list(csv.DictReader(io.StringIO(stocked.get("/api/export?format=csv").content.decode("utf-8-sig"))))
    assert [row["verdict"] for row in sheet] == ["doubtful"] + [""] * 59
    assert stocked.get("/api/export?format=geojson").json()["features"][0]["properties"]["verdict"] == "doubtful"
    stocked.put("/api/documents/1/verdict", json={"verdict": None})
    assert stocked.get("/api/documents/1").json() == before


def test_the_timeline_counts_by_the_hour_and_leaves_a_wrong_clock_out(stocked):
    stocked.post("/api/documents", json={"id": "old", "title": "Harbour flood", "taken_at": "1969-01-01T00:30"})
    stocked.post("/api/labels", json={"event": "flood", "documents": [number(stocked, "old")]})
    bars = stocked.get("/api/events/flood/timeline").json()
    assert (bars[0]["since"], [bar["documents"] for bar in bars]) == ("2013-06-20T00:00:00Z", [2] * 30)
    [*_, old] = stocked.get("/api/events/flood/timeline?until=2000-01-01").json()
    assert (old["since"], old["documents"]) == ("1969-01-01T00:00:00Z", 1)


def test_openapi_describes_every_operation(api):
    paths = api.get("/api/openapi.json").json()["paths"]
    operations = [operation for methods in paths.values() for operation in methods.values()]
    assert all(each["description"] and each["security"] for each in operations)
    assert (
        "label"
        in paths["/api/documents"]["post"]["requestBody"]["content"]["application/x-ndjson"]["schema"]["properties"]
    )


@pytest.mark.parametrize(
    "odd", ["a\x00'\\\"%_:*", "\ud800", "0001-01-01T00:00", "9999-12-31", "9" * 25, "nan,inf", "東"]
)
def test_an_odd_value_is_used_or_refused_but_never_breaks_a_route(stocked, odd):
    asked = quote(odd, errors="surrogatepass")
    for path, names in {
        "/api/documents?event=flood": ("id", "since", "until", "text", "area", "cursor"),
        "/api/events/flood/timeline?": ("since", "until"),
        "/api/search?q=harbour": ("q", "since", "until", "near"),
        "/events/flood?": ("since", "until", "text"),
        "/events/flood/briefing?": ("since", "until", "timezone"),
        "/review?": ("event",),
    }.items():
        assert all(stocked.get(f"{path}&{name}={asked}").status_code < 500 for name in names), path
    for path, usual in {
        "/api/events": {"name": "new", "query": "ferry", "notes": "", "starts_at": "", "ends_at": "", "latitude": ""},
        "/api/documents": {"id": "new", "title": "", "label": "", "uploaded_at": ""},
        "/api/labels": {"event": "flood", "documents": [1]},
        "/api/labels/revert": {"actor": "local", "since": ""},
        "/api/search/adopt": {"name": "found", "query": "ferry", "documents": [1]},
    }.items():
        for name in usual:
            body = json.dumps(usual | {name: odd} | ({"name": name} if name != "name" and "notes" in usual else {}))
            assert stocked.post(path, content=body, headers={"Content-Type": "application/json"}).status_code < 500
    assert all(stocked.get(f"/events/{each['id']}").status_code == 200 for each in stocked.get("/api/events").json())
