"""An analyst's first day, in real Chromium against `monitor run`."""

import csv
import re
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from bmm import synthetic
from monitor.clock import now
from tests.support.console import new_token
from tests.support.needs import need, sqlite_only
from tests.support.samples import load, sample
from tests.support.stories import store, story
from tests.support.waiting import free_port, wait_for

PATIENCE_MS = 240_000
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def tab():
    """Fails the test if the browser reports an error, a breach of the page's policy included."""
    need(shutil.which("chromium"), "Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        tab, errors = browser.new_page(), []
        tab.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        tab.on("pageerror", lambda error: errors.append(error.message))
        yield tab
        browser.close()
    assert errors == []


@pytest.mark.servers
@sqlite_only
def test_an_analyst_tracks_labels_retrains_adopts_and_exports(db, monitor, tab):
    rows = sample(500, end=now().timestamp(), days=2.0, images=0.06)
    truth = {number: row.label for number, row in enumerate(rows, 1)}
    for row in rows:
        row.label = None
    load(db, rows)
    flood, port, token = synthetic.events(1)[0], free_port(), new_token(db, "night-desk")
    address = f"http://127.0.0.1:{port}"
    api = httpx.Client(base_url=f"{address}/api", headers={"Authorization": f"Bearer {token}"}, timeout=120)

    def labels():
        return sum(api.get(f"/events/{event}").json()["labels"] for event in (0, 1))

    def results():
        return api.get("/documents?event=" + flood.name + "&limit=500").json()["items"]

    with monitor.running("run", port=port, public_url="https://monitor.example") as server, api:
        wait_for(lambda: "console is at" in server.log.read_text())
        tab.goto(address)
        tab.get_by_label("Your token").fill(token)
        tab.keyboard.press("Enter")

        tab.get_by_label("Name").fill(flood.name)
        tab.get_by_label("Keywords").fill(flood.query)
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("heading", level=1)).to_have_text(flood.name)
        expect(tab.locator(".document").first).to_be_visible()
        wait_for(lambda: api.get("/retrain").json()["model"] and not api.get("/status").json()["waiting"])
        before = {each["number"]: each["probability"] for each in results()}

        tab.get_by_role("navigation").get_by_role("link", name="Review").click()
        tab.keyboard.press("Tab")
        expect(tab.locator("#queue .current")).to_be_visible()
        queue = [int(item.get_attribute("data-number")) for item in tab.locator("#queue > li").all()]
        keys = ["1" if truth[number] == flood.name else "n" for number in queue]
        for key in ("1", "u", *keys[:20]):
            tab.keyboard.press(key)
        wait_for(lambda: labels() == 20)
        given = [api.get(f"/documents/{number}").json()["label"] for number in queue[:20]]
        assert given == [flood.name if key == "1" else "none" for key in keys[:20]]
        for key in "an":
            tab.keyboard.press(key)
        wait_for(lambda: labels() == 30)
        tab.keyboard.press("u")
        wait_for(lambda: labels() == 20)
        expect(tab.locator("#done")).to_have_text("20")

        model = api.get("/retrain").json()["model"]
        tab.get_by_role("button", name="Retrain now").click()
        expect(tab.locator("#training")).to_contain_text(re.compile(rf"Model (?!{model}\b)\d+ is live"))
        wait_for(lambda: any(e["basis"] == "model" and e["probability"] != before.get(e["number"]) for e in results()))
        tab.goto(f"{address}/events/1")
        expect(tab.locator(".notice")).to_contain_text("are about this event")

        tab.get_by_text("Export").click()
        with tab.expect_download() as download:
            tab.get_by_role("link", name="CSV").click()
        with download.value.path().open(encoding="utf-8-sig") as file:
            exported = list(csv.DictReader(file))
        assert {row["event"] for row in exported} == {flood.name}
        assert sum(row["label"] == flood.name for row in exported) == given.count(flood.name)

        wait_for(lambda: api.get("/candidates").json()["items"])
        tab.get_by_role("link", name="Discover").click()
        tab.get_by_role("button", name="Adopt").first.click()
        tab.wait_for_url("**/events/2")
        expect(tab.locator(".document").first).to_be_visible()
        tab.get_by_role("button", name="Edit").click()
        tab.get_by_label("Notes").fill("<b>Ask the harbour office</b>")
        tab.get_by_role("button", name="Save").click()
        expect(tab.locator(".notes")).to_have_text("<b>Ask the harbour office</b>")

        tab.get_by_role("button", name="Blur").click()
        tab.goto(f"{address}/documents/{next(number for number, row in enumerate(rows, 1) if row.image)}")
        expect(tab.locator(".photo img")).to_have_css("filter", re.compile("blur"))
        tab.get_by_role("button", name="Show").click()
        expect(tab.locator(".photo img")).to_have_css("filter", "none")
        tab.get_by_role("button", name="Doubtful").click()
        expect(tab.get_by_text("Marked by night-desk")).to_be_visible()

        tab.get_by_role("link", name="Activity").click()
        tab.get_by_role("button", name="Revert").click()
        tab.get_by_label("Whose").fill("night-desk")
        tab.get_by_role("button", name="Take the labels back").click()
        expect(tab.get_by_role("cell", name="Took back the labels of night-desk")).to_be_visible()
        assert labels() == 0

        tab.set_viewport_size({"width": 360, "height": 700})
        for path in ("/", "/events/1", "/review", "/discover", "/models", "/api/docs", "/events/1/briefing"):
            tab.goto(address + path)
            assert tab.locator("html").evaluate("root => root.scrollWidth") == 360, path


@pytest.mark.servers
@sqlite_only
def test_an_analyst_runs_a_spot_check_and_corrects_the_names(db, monitor, tab):
    store(db, "post", story("town", "chat", 400) + story("Calgary", "flood", 80) + story("Manila", "flood", 80, 1))
    monitor("events", "add", "floods", "--query", "calgary flood")
    monitor("run", "--until-idle")
    port = free_port()
    with monitor.running("run", port=port) as server:
        wait_for(lambda: "console is at" in server.log.read_text())
        tab.goto(f"http://127.0.0.1:{port}/events/1")
        expect(tab.get_by_text("This list is unchecked")).to_be_visible()
        tab.get_by_role("button", name="Spot check").click()
        for number in range(1, 21):
            expect(tab.get_by_text(f"{number} of 20.")).to_be_visible()
            tab.get_by_role("button", name="Yes, this event").click()
        tab.get_by_text("found 20 of 20").wait_for()
        tab.get_by_role("button", name="Change to no").first.click()
        tab.get_by_text("found 19 of 20").wait_for()

        tab.get_by_role("link", name="Back to the event").click()
        tab.get_by_role("button", name="Same event").click()
        expect(tab.locator("#names")).to_contain_text("manila added")
        wait_for(lambda: monitor.json("events", "show", "floods")["documents"] == 159)
        tab.get_by_label("A name to add").fill("Bowness")
        tab.keyboard.press("Enter")
        tab.get_by_role("button", name="Remove bowness").click()
        expect(tab.locator("#names")).not_to_contain_text("bowness")
