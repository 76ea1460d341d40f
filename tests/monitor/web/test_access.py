import re

import httpx
import pytest
from sqlalchemy import select

from monitor.errors import UserError
from monitor.store.console import tokens
from monitor.store.operations import audit
from monitor.store.schema.console import tokens as token_table
from monitor.web import api, pages, safeguards
from monitor.web.access import Policy
from tests.support.console import BROWSER, client, new_token
from tests.support.needs import sqlite_only
from tests.support.waiting import free_port, wait_for

SECRET = "a-secret-of-some-length"
DOORS = {"/sign-in", "/sign-out"}


def all_routes():
    """(method, path) of every route, so that a new one is covered without being listed."""
    found = [("GET", "/metrics"), ("GET", "/api/openapi.json")]
    for prefix, package in (("/api", api), ("", pages)):
        for module in package.MODULES:
            found += [(method, prefix + route.path) for route in module.routes.routes for method in route.methods]
    return [(method, re.sub(r"{\w+}", "1", path)) for method, path in found if path not in DOORS]


def trail(db):
    with db.read() as tx:
        return [(entry.actor, entry.action) for entry in audit.latest(tx, 100)]


def test_no_route_answers_without_a_valid_token(db, settings):
    revoked = new_token(db, "leaver")
    with db.write() as tx:
        tokens.revoke(tx, "leaver", "operator")
    assert len(all_routes()) > 40
    for token in (None, "bmm_made-up", revoked):
        stranger = client(db, settings, on_loopback=False, token=token)
        assert {stranger.request(*route).status_code for route in all_routes()} == {401}


def test_a_read_only_token_reads_every_route_and_changes_nothing(db, settings):
    reader = client(db, settings, on_loopback=False, token=new_token(db, "visitor", read_only=True))
    before = trail(db)
    for method, path in all_routes():
        status = reader.request(method, path, json={"name": "flood"}).status_code
        assert status in ((200, 404, 422) if method == "GET" else (403,)), (method, path)
    assert trail(db) == before
    assert reader.get("/api/events").json() == []


def test_a_read_write_token_reaches_every_route_and_its_name_is_recorded(db, settings):
    writer = client(db, settings, on_loopback=False, token=new_token(db, "night-desk"))
    assert writer.post("/api/events", json={"name": "flood"}).status_code == 201
    assert trail(db)[0] == ("night-desk", "event added")
    assert not {writer.request(*route).status_code for route in all_routes()} & {401, 403}


def test_only_a_hash_of_the_token_is_stored(db):
    secret = new_token(db, "night-desk")
    with db.read() as tx:
        assert secret[4:] not in str(tx.execute(select(token_table)).all())
        assert tokens.find(tx, secret).name == "night-desk"


@sqlite_only
@pytest.mark.parametrize("name", ["", "admin", "Monitor", "local", "two\nlines", "<b>", "x" * 65])
def test_names_that_would_confuse_the_audit_trail_are_refused(db, name):
    with pytest.raises(UserError):
        new_token(db, name)


@sqlite_only
def test_loopback_is_open_but_honours_a_token(db, settings):
    assert client(db, settings).post("/api/events", json={"name": "flood"}).status_code == 201
    assert trail(db)[0] == ("local", "event added")
    reader = client(db, settings, token=new_token(db, "visitor", read_only=True))
    assert reader.post("/api/events", json={"name": "fire"}).status_code == 403


@sqlite_only
def test_loopback_refuses_foreign_hosts(db, settings):
    local = client(db, settings)
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:8340", "[", ""):
        assert {local.request(*route, headers={"Host": host}).status_code for route in all_routes()} == {421}
    for host in ("localhost:8340", "127.0.0.1:9000", "[::1]:8340"):
        assert local.get("/", headers={"Host": host}).status_code == 200


@sqlite_only
@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
    ],
)
def test_writes_from_another_site_are_refused(db, settings, headers):
    local = client(db, settings)
    writes = [route for route in all_routes() if route[0] != "GET"] + [("POST", door) for door in DOORS]
    assert {local.request(*route, headers=headers).status_code for route in writes} == {403}
    assert local.post("/api/retrain", headers={"Origin": "http://localhost"}).status_code == 202


@sqlite_only
def test_a_proxy_in_front_of_loopback_does_not_open_the_console(db, settings):
    assert client(db, settings).get("/api/events", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 401
    proxied = client(db, settings, public_url="https://monitor.example", admin_token=SECRET)
    assert proxied.get("/api/events").status_code == 401
    headers = {"Host": "monitor.example", "Origin": "https://monitor.example", "Authorization": f"Bearer {SECRET}"}
    assert proxied.post("/api/retrain", headers=headers).status_code == 202
    assert trail(db)[0][0] == "admin"


@sqlite_only
def test_a_browser_signs_in_and_out_and_loses_access_with_its_token(db, settings):
    secret, browser = new_token(db, "night-desk"), client(db, settings, on_loopback=False)
    assert browser.get("/review?event=none", headers=BROWSER).headers["location"].endswith("%2Freview%3Fevent%3Dnone")
    assert browser.get("/sign-in").status_code == browser.get("/static/base.css").status_code == 200
    assert browser.post("/sign-in", data={"token": "wrong"}).status_code == 401

    signed_in = browser.post("/sign-in", data={"token": secret, "next": "/review"})
    assert signed_in.headers["location"] == "/review"
    assert re.search("HttpOnly.*SameSite=lax", signed_in.headers["set-cookie"])
    assert "night-desk" in browser.get("/").text
    browser.post("/sign-out")
    assert browser.get("/").status_code == 401

    for elsewhere in ("//other.example", "/\\other.example", "https://other.example", "/\t/other.example"):
        assert browser.post("/sign-in", data={"token": secret, "next": elsewhere}).headers["location"] == "/"
    with db.write() as tx:
        tokens.revoke(tx, "night-desk", "operator")
    assert browser.get("/").status_code == 401


@sqlite_only
def test_the_cookie_is_secure_behind_tls(db, settings):
    browser = client(db, settings, public_url="https://monitor.example", admin_token=SECRET)
    answer = browser.post("/sign-in", data={"token": SECRET}, headers={"Origin": "https://monitor.example"})
    assert "Secure" in answer.headers["set-cookie"]


@sqlite_only
def test_health_is_open_and_the_metrics_token_opens_only_metrics(db, settings):
    options = {"on_loopback": False, "metrics_token": SECRET}
    worker = client(db, settings, console=False, **options)
    assert [worker.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 401]
    scraper = client(db, settings, token=SECRET, **options)
    assert [route for route in all_routes() if scraper.request(*route).status_code != 401] == [("GET", "/metrics")]


@sqlite_only
def test_beyond_loopback_a_role_needs_credentials_to_start(db, settings):
    scraped = type(settings)(**settings.model_dump() | {"metrics_token": SECRET})
    for chosen, console, variable in (
        (settings, False, "METRICS"),
        (settings, True, "ADMIN"),
        (scraped, True, "ADMIN"),
    ):
        with pytest.raises(UserError, match=f"MONITOR_{variable}_TOKEN"):
            Policy(db, chosen, on_loopback=False, console=console).require_credentials()
    Policy(db, scraped, on_loopback=False, console=False).require_credentials()
    new_token(db, "night-desk")
    Policy(db, settings, on_loopback=False, console=True).require_credentials()


@sqlite_only
def test_the_commands_give_and_revoke_access_to_a_running_server(monitor):
    proxied = {"public_url": "https://monitor.example", "port": free_port()}
    assert "monitor tokens add" in monitor("serve", status=1, **proxied).stderr
    headers = {"Authorization": f"Bearer {monitor('tokens', 'add', 'night-desk').stdout.strip()}"}
    assert [(each["name"], each["read_only"]) for each in monitor.json("tokens", "list")] == [("night-desk", False)]
    with monitor.running("serve", **proxied) as server:
        wait_for(lambda: "console is at" in server.log.read_text())
        address = f"http://127.0.0.1:{proxied['port']}/api/events"
        assert httpx.get(address, headers=headers, timeout=60).status_code == 200
        monitor("tokens", "revoke", "night-desk")
        assert httpx.get(address, headers=headers).status_code == 401


@sqlite_only
def test_request_sizes_are_limited_with_or_without_a_length(db, settings):
    local = client(db, settings)
    for path, limit in (("/api/events", safeguards.MAX_BODY_BYTES), ("/api/documents", safeguards.MAX_DOCUMENTS_BYTES)):
        body = b'{"id": "1", "name": "flood"}'.ljust(limit + 1)
        for content in (body, iter([body])):
            assert local.post(path, content=content, headers={"Content-Type": "application/json"}).status_code == 413
    assert local.post("/api/documents", content=b'{"id": "1"}'.ljust(2 * safeguards.MAX_BODY_BYTES)).status_code == 202
