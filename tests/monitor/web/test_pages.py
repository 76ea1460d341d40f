import json
import re
from datetime import timedelta
from urllib.parse import quote

import pytest

from monitor.analysis.browsing import PHOTOS_A_PAGE
from monitor.clock import now
from monitor.discovery import finder
from monitor.sources import collection
from monitor.store.collection import gaps
from monitor.store.discovery import alerts, candidates
from monitor.store.operations import audit
from monitor.store.schema.documents import images
from monitor.training.retrain import retrain
from monitor.upkeep import erasing
from tests.support.console import BROWSER, Page, classify_backlog, client, every_page, new_token, page
from tests.support.needs import sqlite_only
from tests.support.samples import EVENTS, load, sample

MARKUP = """'"><x-mark onclick=1>{{7*7}}</textarea></title></script>"""
NOTICE = "uses the Flickr API but is not endorsed or certified by SmugMug"


def learn(db, settings):
    retrain(db, settings)
    classify_backlog(db)
    while finder.step(db, settings):
        pass


def crawl(api, *starts):
    """Pages by their address, following links. Of those that differ only in numbers or values, two are enough."""
    found, waiting, kinds = {}, list(starts), []
    while waiting:
        path = waiting.pop(0)
        kind = re.sub(r"=[^&]*|\d+", "", path)
        if path not in found and (kinds.count(kind) < 2 or path in starts):
            kinds.append(kind)
            found[path] = page(api, path)
            links = (link.split("#")[0] for link in found[path].values("href", "a"))
            waiting += [link for link in links if re.match(r"/(?!api/(export|openapi))", link)]
    return found


def test_empty_pages_lead_to_the_first_event(db, settings):
    pages = crawl(client(db, settings), "/", "/discover/search?q=flood", "/events/0", "/events/0/briefing")
    assert pages.keys() >= {"/review", "/discover", "/models", "/activity", "/api/docs", "/privacy"}
    assert "POST /api/events" in pages["/"].values("data-api")
    assert all(NOTICE in each.text for each in pages.values())


def test_markup_in_every_text_field_stays_text(db, settings):
    rows = sample(300, end=now().timestamp(), days=0.9, images=0.1)
    for number, row in enumerate(rows):
        marked = {name: f"{getattr(row.document, name) or ''} {MARKUP}" for name in ("id", "title", "owner", "license")}
        escaped = MARKUP.replace("<", "&lt;")  # a description may hold HTML, so its entities are decoded
        link = ("javascript:alert(1)", f"https://example.org/{MARKUP}", "data:text/html,x")[number % 3]
        others = {"source": MARKUP, "description": MARKUP + escaped, "tags": (MARKUP, *row.document.tags)}
        row.document = row.document.model_copy(update=marked | others | {"page_url": link, "image_url": link})
        row.image_error = None if row.image else MARKUP
        row.label = f"{row.label} {MARKUP}" if number % 2 and row.label in EVENTS[:2] else None
    load(db, rows, actor=MARKUP)
    api = client(db, settings, map_tiles="https://tiles.example/{z}/{x}/{y}.png", map_credit=MARKUP)
    api.patch("/api/events/1", json={"notes": MARKUP, "query": f"ulmaska {MARKUP}"}).raise_for_status()
    with db.write() as tx:
        collection.note_start(tx, "public feed", settings)
        collection.note_fatal(tx, MARKUP)
        gaps.add(tx, MARKUP, now() - timedelta(hours=2), now(), MARKUP)
        audit.record(tx, MARKUP, MARKUP, MARKUP)
        candidate = candidates.create(tx)
        candidates.change(tx, candidate, name=MARKUP, stale=False, documents=3, owners=3, samples=[1, 2, 3])
    retrain(db, settings)
    classify_backlog(db)

    asked = quote(f"{EVENTS[2].replace('-', ' ')} {MARKUP}")
    starts = [f"/discover/search?q={asked}", f"/events/1?text={asked}", f"/sign-in?next={asked}", "/events/1/briefing"]
    pages = crawl(api, "/", *starts, *(f"/documents/{number}" for number in (1, 2, 3)))
    pages["failure"] = Page(api.get(f"/events/1?since={asked}", headers=BROWSER).text)
    assert MARKUP in pages["/discover"].text and MARKUP in pages[f"/discover/candidates/{candidate}"].text
    for path, each in pages.items():
        assert "x-mark" not in dict(each.elements), path
        assert not [name for _, attributes in each.elements for name in attributes if name.startswith("on")], path
        assert all(re.match("https://|/|#|data:,$", link) for link in each.values("href")), path
        assert all(source.startswith("/static/") for source in each.values("src", "script")), path
    for path in ("/", "/events/1", "/documents/1", "/review", "/models", "/activity", "/events/1/briefing", "failure"):
        assert MARKUP in pages[path].text, path


@sqlite_only
def test_pages_keep_to_thirty_photos_and_offer_a_reader_no_changes(db, settings):
    load(db, sample(150, images=0.9, end=now().timestamp()) + sample(150, labelled=False, seed=1, images=0.9))
    learn(db, settings)
    reader = client(db, settings, token=new_token(db, "visitor", read_only=True))
    pages = crawl(reader, "/", f"/discover/search?q={EVENTS[0]}", "/events/1/briefing?since=7d")
    photos = {path: len([s for s in each.values("src", "img") if "/static/" not in s]) for path, each in pages.items()}
    assert PHOTOS_A_PAGE - 5 <= max(photos.values()) <= PHOTOS_A_PAGE
    assert not [call for each in pages.values() for call in each.values("data-api")]
    picture = reader.get(pages["/"].values("src", "img")[1])
    assert (picture.headers["content-type"], picture.content[:2]) == ("image/jpeg", b"\xff\xd8")

    briefing = pages["/events/1/briefing?since=7d"]
    assert {source[:22] for source in briefing.values("src")} == {"data:image/jpeg;base64"}
    assert briefing.text.count("Licence not stated") >= len(briefing.values("src"))
    inspected = reader.get("/api/documents/200").json()
    assert next(iter(inspected["opinion"]["probabilities"].items())) == (inspected["event"], inspected["probability"])


def test_reposts_are_folded_and_paging_loses_none(db, settings):
    api = client(db, settings)
    texts = [f"Harbour flood, street {n // 2 + 100} house {n // 2 + 300} door {n // 2 + 500}" for n in range(80)]
    api.post("/api/documents", json=[{"id": n, "title": text} for n, text in enumerate(texts)])
    api.post("/api/events", json={"name": "flood", "query": "harbour flood"})
    first = page(api, "/events/1")
    [older] = [attributes["href"] for _, attributes in first.elements if attributes.get("rel") == "next"]
    second = page(api, older)
    assert (first.text.count("1 more like it"), second.text.count("1 more like it")) == (30, 10)
    links = [link for each in (first, second) for link in each.values("href") if link.startswith("/documents/")]
    assert sorted(links) == sorted(f"/documents/{number}" for number in range(1, 81))
    assert "80 are provisional" in first.text


def test_a_withdrawn_document_is_shown_nowhere_and_an_aged_copy_comes_only_from_flickr(db, settings):
    rows = [row for row in sample(20, images=1.0) if row.image][:3]
    for row, host in zip(rows, ("live.staticflickr.com", "live.staticflickr.com.example", "example.org"), strict=True):
        row.document = row.document.model_copy(update={"image_url": f"https://{host}/1.jpg"})
    load(db, rows)
    with db.write() as tx:
        tx.execute(images.update().values(data=None))
        erasing.withdraw(tx, [3])
    api = client(db, settings)
    assert page(api, "/documents/1").values("src", "img")[1:] == ["https://live.staticflickr.com/1.jpg"]
    assert "aged out" in page(api, "/documents/2").text
    assert api.get("/documents/3").status_code == 404
    assert api.get("/api/documents", params={"id": rows[2].document.id}).json()["items"] == []


def test_the_briefing_compares_periods_names_gaps_and_leaves_out_what_is_false(db, settings, monitor):
    api = client(db, settings)
    times = ["2013-06-19T10:00", "2013-06-20T09:00", "2013-06-20T10:00", "2013-06-20T11:00"]
    titles = ["Rain", "Harbour under water", "A shark in the street", "Ferry halted"]
    posts = [{"id": n, "title": titles[n], "uploaded_at": times[n], "owner": f"owner-{n}"} for n in range(4)]
    api.post("/api/documents", json=posts)
    api.post("/api/events", json={"name": "flood"})
    api.post("/api/labels", json={"event": "flood", "documents": [1, 2, 3, 4]})
    api.put("/api/documents/3/verdict", json={"verdict": "false"})
    with db.write() as tx:
        for day, cause in ((20, "Flickr was away"), (10, "an older fault")):
            gaps.add(tx, "flood", *(now().replace(2013, 6, day, hour) for hour in (3, 5)), cause)

    period = ("--since", "2013-06-20", "--until", "2013-06-20")
    text = Page(monitor("report", "flood", *period, "--timezone", "Asia/Tokyo").stdout).text
    for said in ("rose by 200%, from 1 to 3", "20 Jun 2013, 18:00", "Asia/Tokyo", "By owner-1", "Flickr was away"):
        assert said in text
    assert not re.search("shark|an older fault|Rain", text)
    assert "2013-06-20" in monitor("report", "flood").stderr


@sqlite_only
def test_the_commands_review_and_revert_as_the_console_does(db, settings, monitor):
    load(db, sample(40, labelled=False))
    api = client(db, settings, token=new_token(db, "night-desk"))
    queue = monitor.json("review", "--limit", 5)
    assert [each["id"] for each in queue] == [each["id"] for each in api.get("/api/review?limit=5").json()]
    api.post("/api/labels", json={"event": "none", "documents": [each["number"] for each in queue]})
    assert queue[0]["id"] + " " not in monitor("review", "--limit", 40).stdout
    assert "Took back 5 labels" in monitor("revert", "night-desk", "--since", "1h").stderr
    assert "no labels" in monitor("revert", "night-desk", status=1).stderr
    assert "night-desk" in json.dumps(monitor.json("activity")[0])


@sqlite_only
@pytest.mark.parametrize("tiles", [None, "https://tiles.example/{z}/{x}/{y}.png"])
def test_tiles_are_loaded_only_when_set(db, settings, tiles):
    api = client(db, settings, map_tiles=tiles)
    api.post("/api/documents", json={"id": 1, "title": "Flood", "latitude": 51.05, "longitude": -114.07})
    api.post("/api/events", json={"name": "flood", "query": "flood"})
    answer = api.get("/events/1")
    assert ("https://tiles.example/5/5/10.png" in Page(answer.text).values("href", "image")) == bool(tiles)
    assert ("tiles.example" in answer.headers["content-security-policy"] + answer.text) == bool(tiles)
    assert "script-src 'self';" in answer.headers["content-security-policy"]


def test_alerts_and_collection_show_on_the_overview(db, settings):
    api = client(db, settings)
    api.post("/api/events", json={"name": "flood"})
    with db.write() as tx:
        collection.note_start(tx, "public feed", settings)
        gaps.add(tx, "flood", now() - timedelta(hours=2), now(), "Flickr was away")
        burst = {"event_id": 1, "owners": 40, "usual": 2.0, "since": now() - timedelta(minutes=15)}
        alerts.add(tx, key="1", kind="burst", raised_at=now(), muted=False, **burst)
    text = page(api, "/").text
    assert all(said in text for said in ("Burst in flood", "Stopped", "Flickr was away", "Without an API key"))
    assert "40 owners" in page(api, "/events/1/briefing").text
    assert api.get("/api/collection").json()["gap_count"] == 1
    api.post("/api/alerts/1/acknowledge").raise_for_status()
    assert "Burst in flood" not in page(api, "/").text
    assert [each["acknowledged_by"] for each in every_page(api, "/api/alerts")] == ["local"]


def test_candidates_searches_and_models_are_acted_on(db, settings):
    rows = sample(500, end=now().timestamp(), days=2.0)
    for row in rows:
        row.label = row.label if row.label == EVENTS[0] else None
    load(db, rows)
    learn(db, settings)
    api = client(db, settings)
    first, second, *_ = every_page(api, "/api/candidates", limit=1)
    assert api.post(f"/api/candidates/{first['id']}/dismiss").json()["status"] == "dismissed"
    assert first["name"] in page(api, "/discover?status=dismissed").text
    api.post(f"/api/candidates/{first['id']}/restore")
    api.post(f"/api/candidates/{second['id']}/merge", json={"into": first["id"]})
    members = every_page(api, f"/api/candidates/{first['id']}/documents", limit=40)
    assert len({each["number"] for each in members}) == first["documents"] + second["documents"]

    query = EVENTS[1].replace("-", " ")
    found = api.get("/api/search", params={"q": query}).json()["events"][0]["documents"]
    adopted = api.post("/api/search/adopt", json={"name": "found", "query": query, "documents": found}).json()
    assert adopted["weak_labels"] >= len(found) > 20

    retrain(db, settings)
    assert api.post("/api/models/2/activate").json()["status"] == "live"
    assert "Roll back to model 1" in page(api, "/models").text
    assert api.post("/api/models/rollback").json()["id"] == 1
    assert [each["status"] == "live" for each in every_page(api, "/api/models", limit=1)] == [False, True]
    assert all(topic["words"] for topic in api.get("/api/models/1/topics").json())


@sqlite_only
def test_tracking_what_a_search_found_keeps_its_dates_and_place(db, settings):
    load(db, sample(300, labelled=False))
    api = client(db, settings)
    found = page(api, "/discover/search?q=flood&since=2001-02-03&near=10,20,20000")
    call, body = (found.values(name)[-1] for name in ("data-api", "data-body"))
    event = api.post(call.split()[1], json=json.loads(body) | {"name": "floods"}).raise_for_status().json()
    assert (event["starts_at"][:10], event["latitude"], event["radius_km"]) == ("2001-02-03", 10, 20000)
