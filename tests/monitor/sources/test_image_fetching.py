"""Every host here is a loopback server of the test's own, or a name that a substituted resolver answers for."""

import shutil
import subprocess
import threading
import time
from contextlib import closing
from unittest.mock import AsyncMock

import pytest

from monitor.documents.document import Document
from monitor.pipeline import intake
from monitor.sources import addresses, downloads, images, watching
from monitor.sources.images import ImageFetcher
from monitor.upkeep import erasing
from tests.support.collecting import Clock, settings_for, stored, until_idle
from tests.support.flickr import TOO_MANY, Flickr, Reply
from tests.support.needs import need, sqlite_only
from tests.support.pictures import encoded, scene
from tests.support.waiting import wait_for

PICTURE = Reply(encoded(scene(1)))


@pytest.fixture
def elsewhere():
    with Flickr() as other:
        other.pages["/a.jpg"] = PICTURE
        other.host = addresses.host_of(other.url)
        yield other


def want(db, **urls):
    with db.write() as tx:
        intake.accept(tx, [Document(id=name, image_url=url) for name, url in urls.items()])


def fetcher_for(db, flickr, **settings):
    return closing(ImageFetcher(db, settings_for(flickr, **settings), flickr=True))


def fetch(db, flickr, **settings):
    with fetcher_for(db, flickr, **settings) as fetcher:
        until_idle(db, fetcher)
    return outcomes(db)


def outcomes(db):
    return {name: row.image_error or row.image_state for name, row in stored(db).items()}


def test_each_image_ends_ready_or_with_its_cause(db, flickr, monkeypatch):
    monkeypatch.setattr(images, "MAX_BYTES", 2**20)
    flickr.pages |= {
        "/good": PICTURE,
        "/moved": Reply(b"", 302, (("Location", "/good"),)),
        "/loop": Reply(b"", 302, (("Location", "/loop"),)),
        "/removed": Reply(b"", 302, (("Location", "/images/photo_unavailable.png"),)),
        "/endless": lambda: Reply(iter(lambda: bytes(65536), None)),
        "/text": Reply(b"<html>"),
    }
    want(db, script="javascript:alert(1)", **{path[1:]: flickr.url + path for path in [*flickr.pages, "/missing"]})
    assert fetch(db, flickr) == {
        "good": "ready",
        "moved": "ready",
        "loop": "more than 3 redirects",
        "removed": "Flickr no longer has the image",
        "endless": "it is larger than the limit of 1 MB",
        "text": "the file is not a JPEG, PNG, WebP or GIF image",
        "missing": "the host answered with HTTP 404",
        "script": "the address is not an HTTP or HTTPS URL",
    }


@sqlite_only
def test_another_host_is_not_asked_directly_or_by_redirect_until_it_is_allowed(db, flickr, elsewhere):
    flickr.pages["/away"] = Reply(b"", 302, (("Location", f"{elsewhere.url}/a.jpg"),))
    want(
        db, direct=f"{elsewhere.url}/a.jpg", away=f"{flickr.url}/away", disguised=f"{flickr.url}@{elsewhere.host}/a.jpg"
    )
    assert all("not an allowed image host" in outcome for outcome in fetch(db, flickr).values())
    assert not elsewhere.requests
    watching.add(db, "news", "test", feed_url=f"{elsewhere.url}/rss")
    assert set(fetch(db, flickr).values()) == {"ready"}


@sqlite_only
@pytest.mark.parametrize("public", [False, True])
def test_an_allowed_name_is_resolved_once_and_must_not_be_private(db, flickr, monkeypatch, public):
    asked = []

    async def resolve(host, port):
        asked.append(host)
        return ["127.0.0.1"]

    monkeypatch.setattr(addresses, "resolve", resolve)
    if public:
        monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")
    flickr.pages["/a.jpg"] = PICTURE
    host = f"localhost:{flickr.url.rpartition(':')[2]}"
    want(db, named=f"http://{host}/a.jpg")
    outcome = fetch(db, flickr, allow_private_addresses=False, image_hosts=host)["named"]
    assert (asked, len(flickr.requests)) == (["localhost"], int(public))
    assert outcome == "ready" if public else "private address" in outcome


def test_which_addresses_are_public():
    private = "127.0.0.1 10.1.2.3 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fe80::1 fd00::1 fec0::1"
    carried = "::ffff:127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::"
    assert [each for each in f"{private} {carried}".split() if addresses.is_public(each)] == []
    assert all(map(addresses.is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"]))


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://live.staticflickr.com/1.jpg", True),
        ("HTTPS://Farm4.Static.Flickr.com:443/1.jpg", True),
        ("https://live.staticflickr.com:8443/1.jpg", False),
        ("https://notstaticflickr.com/1.jpg", False),
        ("https://staticflickr.com.other.example/1.jpg", False),
        ("https://live.staticflickr.com@other.example/1.jpg", False),
        ("ftp://live.staticflickr.com/1.jpg", False),
    ],
)
def test_which_hosts_are_flickrs(url, allowed):
    assert addresses.is_under(addresses.host_of(url), addresses.FLICKR_IMAGE_HOSTS) == allowed


@sqlite_only
def test_a_hanging_host_with_a_long_queue_does_not_hold_up_another(db, flickr, elsewhere):
    release = threading.Event()
    flickr.pages["/slow"] = lambda: release.wait() and PICTURE
    want(db, quick=f"{elsewhere.url}/a.jpg")
    want(db, **{f"slow{number}": f"{flickr.url}/slow" for number in range(2 * images.BATCH)})
    with fetcher_for(db, flickr, image_hosts=elsewhere.host) as fetcher:
        wait_for(lambda: fetcher.step([]) and outcomes(db)["quick"] == "ready")
        wait_for(lambda: len(flickr.requests) >= images.PER_HOST)
        assert len(flickr.requests) == images.PER_HOST
    release.set()


@sqlite_only
def test_a_trickling_answer_is_cut_off_and_given_up_in_the_end(db, flickr, monkeypatch):
    clock = Clock(monkeypatch)
    monkeypatch.setattr(downloads, "DEADLINE_SECONDS", 0.1)
    flickr.pages["/drip"] = lambda: Reply(iter(lambda: time.sleep(0.02) or b".", None))
    want(db, drip=f"{flickr.url}/drip")
    for _ in images.RETRY_SECONDS:
        assert fetch(db, flickr) == {"drip": "pending"}
        clock.advance(hours=7)
    assert fetch(db, flickr)["drip"].startswith("no complete answer")


def test_a_host_that_says_slow_down_costs_no_image(db, flickr, monkeypatch):
    clock = Clock(monkeypatch)
    flickr.pages["/a.jpg"] = TOO_MANY
    want(db, photo=f"{flickr.url}/a.jpg")
    for attempt in range(1, 8):
        assert (fetch(db, flickr), len(flickr.requests)) == ({"photo": "pending"}, attempt)
        clock.advance(minutes=1)
    flickr.pages["/a.jpg"] = PICTURE
    assert fetch(db, flickr) == {"photo": "ready"}


def test_an_image_that_arrives_after_its_document_was_withdrawn_is_dropped(db, flickr):
    def withdraw_meanwhile():
        with db.write() as tx:
            erasing.withdraw(tx, [pk])
        return PICTURE

    flickr.pages["/a.jpg"] = withdraw_meanwhile
    want(db, photo=f"{flickr.url}/a.jpg")
    pk = stored(db)["photo"].pk
    with fetcher_for(db, flickr) as fetcher:
        wait_for(lambda: fetcher.step([]))
    assert stored(db)["photo"].image_hash is None


@sqlite_only
@pytest.mark.parametrize("trusted", [True, False])
def test_https_checks_the_certificate_against_the_name(db, flickr, monkeypatch, tmp_path, trusted):
    need(shutil.which("openssl"), "openssl is not installed")
    pem = tmp_path / "localhost.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    monkeypatch.setattr(addresses, "resolve", AsyncMock(return_value=["127.0.0.1"]))
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")
    with Flickr(certificate=pem) as secure:
        secure.pages["/a.jpg"] = PICTURE
        host = addresses.host_of(secure.url)
        want(db, photo=f"{secure.url}/a.jpg")
        outcome = fetch(db, flickr, allow_private_addresses=False, image_hosts=host)["photo"]
    assert (outcome, len(secure.requests)) == (("ready", 1) if trusted else ("pending", 0))
