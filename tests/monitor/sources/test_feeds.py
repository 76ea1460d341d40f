from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from monitor.errors import UserError
from monitor.events import tracking
from monitor.sources import feeds, subjects, syndication, watching
from monitor.sources.inbox import Inbox
from monitor.store.collection import gaps
from tests.support.collecting import Clock, settings_for, stored, until_idle
from tests.support.flickr import Reply
from tests.support.needs import sqlite_only
from tests.support.waiting import wait_for

MASTODON = b"""<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/" xmlns:georss="http://www.georss.org/georss"><channel>
<item><guid isPermaLink="true">https://social.example/@a/1</guid><link>https://social.example/@a/1</link>
<pubDate>Thu, 20 Jun 2013 18:50:00 -0600</pubDate><description>&lt;p&gt;Water &amp;amp; mud&lt;/p&gt;</description>
<media:content url="https://files.social.example/clip.mp4" type="video/mp4" medium="video"/>
<media:content url="https://files.social.example/1.jpg" type="image/jpeg" medium="image"/>
<category>yycflood</category><georss:point>51.05 -114.07</georss:point></item>
<item><link>/story</link><description>&lt;img alt="" src="pictures/2.jpg?a=1&amp;amp;b=2"&gt;</description></item>
<item><description>Nothing names this entry.</description></item>
</channel></rss>"""


def poll(db, flickr, *, public_feed=False, **settings):
    with closing(feeds.FeedPoller(db, settings_for(flickr, **settings), Inbox(db), public_feed=public_feed)) as poller:
        until_idle(db, poller)


def troubles(db):
    with db.read() as tx:
        return {each["name"]: each["trouble"] for each in subjects.watch_summaries(tx)}


def test_an_entry_becomes_a_document():
    post, story = syndication.documents(MASTODON, "https://www.social.example/tags/yycflood.rss")
    assert (post.source, post.id, post.description) == ("social.example", "https://social.example/@a/1", "Water & mud")
    assert (post.image_url, post.tags) == ("https://files.social.example/1.jpg", ("yycflood",))
    assert (post.uploaded_at.isoformat(), post.latitude, post.longitude) == (
        "2013-06-21T00:50:00+00:00",
        51.05,
        -114.07,
    )
    assert story.image_url == "https://www.social.example/pictures/2.jpg?a=1&b=2"


def test_a_body_that_is_a_file_name_is_not_opened(tmp_path):
    (tmp_path / "feed.xml").write_bytes(MASTODON)
    with pytest.raises(ValueError, match="not an RSS or Atom feed"):
        syndication.documents(bytes(tmp_path / "feed.xml"), "https://news.example/")


@given(st.integers(0, len(MASTODON)), st.integers(0, 40), st.binary(max_size=6))
@example(MASTODON.index(b"Nothing"), 0, b"&#99999999999;")
def test_a_damaged_feed_gives_documents_or_a_plain_error(at, cut, noise):
    try:
        found = syndication.documents(MASTODON[:at] + noise + MASTODON[at + cut :], "https://news.example/")
    except ValueError:
        return
    assert all(document.source == "news.example" for document in found)


@sqlite_only
@pytest.mark.parametrize("kind", ["rss", "atom"])
def test_a_watched_feed_is_narrowed_by_its_query_and_its_edits_are_kept(db, flickr, kind):
    entry = {"id": "1", "title": "Floods downtown", "text": "<b>Deep</b>", "image": f"{flickr.url}/1.jpg"}
    others = [{"id": "2", "title": "Football"}, {"id": "3", "title": "Flood insurance"}]
    watching.add(db, "news", "test", "flood quake -insurance", flickr.feed("/news", [entry, *others], kind))
    poll(db, flickr)
    flickr.feed("/news", [entry | {"title": "Floods recede"}], kind)
    poll(db, flickr)
    [row] = stored(db).values()
    assert (row.title, row.description, row.image_url, row.version) == ("Floods recede", "Deep", entry["image"], 2)


@sqlite_only
def test_a_broken_feed_is_reported_and_does_not_hold_up_the_others(db, flickr, monkeypatch):
    monkeypatch.setattr(feeds, "MAX_FEED_BYTES", 2**20)
    flickr.pages |= {
        "/page": Reply(b"<html><body>Welcome</body></html>"),
        "/endless": lambda: Reply(iter(lambda: b" " * 65536, None)),
        "/moved": Reply(b"", 301, (("Location", "/good"),)),
    }
    flickr.feed("/good", [{"id": "1", "title": "Flood"}])
    for name in ("page", "endless", "missing", "moved"):
        watching.add(db, name, "test", feed_url=f"{flickr.url}/{name}")
    poll(db, flickr)
    assert list(stored(db)) == ["1"]
    assert troubles(db) == {
        "page": "the reply is not an RSS or Atom feed",
        "endless": "it is larger than the limit of 1 MB",
        "missing": "the host answered with HTTP 404",
        "moved": None,
    }


@sqlite_only
def test_a_feed_on_a_private_address_needs_the_operators_leave(db, flickr):
    watching.add(db, "inside", "test", feed_url=flickr.feed("/news", []))
    poll(db, flickr, allow_private_addresses=False)
    assert "allow_private_addresses" in troubles(db)["inside"]
    assert not flickr.requests


def test_without_a_key_the_public_feed_is_followed_and_its_overflow_is_a_gap(db, flickr, monkeypatch):
    clock = Clock(monkeypatch)
    tracking.add(db, "flood", "test", query="calgary flood")
    both = flickr.add(
        "Bow", description="High water", tags=("calgary", "flood"), image=True, uploaded=clock.ago(hours=1)
    )
    joined = flickr.add(tags=("calgaryflood",))
    flickr.add(tags=("calgary",))
    poll(db, flickr, public_feed=True)
    rows = stored(db)
    assert rows.keys() == {both.id, joined.id}
    assert (rows[both.id].source, rows[both.id].description) == ("flickr", "High water")
    assert (rows[both.id].image_url, rows[joined.id].description) == (flickr.image_url(both), "")

    for new, n_gaps in ((15, 0), (15, 0), (25, 1)):
        clock.advance(minutes=5)
        for number in range(new):
            flickr.add(tags=("calgaryflood",), uploaded=clock.ago(seconds=number))
        poll(db, flickr, public_feed=True)
        with db.read() as tx:
            assert gaps.count(tx) == n_gaps
    assert not flickr.calls


@sqlite_only
def test_the_public_feed_keeps_to_the_call_budget_and_other_feeds_do_not_wait_for_it(db, flickr):
    watching.add(db, "many", "test", " ".join(f"flood{letter}" for letter in "abcdefghijkl"))
    watching.add(db, "news", "test", feed_url=flickr.feed("/news", [{"id": "1", "title": "Flood"}]))
    settings, followed = settings_for(flickr, flickr_calls_per_hour=120), subjects.align_cursors(db, background=False)
    with closing(feeds.FeedPoller(db, settings, Inbox(db), public_feed=True)) as poller:
        wait_for(lambda: poller.step(followed) or stored(db))
    assert flickr.requests == ["/services/feeds/photos_public.gne"] * 9 + ["/news"]


@sqlite_only
@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({}, "needs a query, a place or a feed"),
        ({"query": "-flood"}, "nothing to look for"),
        ({"feed_url": "file:///tmp/feed.xml"}, "not a feed's address"),
        ({"feed_url": "https://name:secret@news.example/"}, "user name or password"),
        ({"feed_url": "https://news.example/", "latitude": 1, "longitude": 1, "radius_km": 1}, "limited to a place"),
        ({"latitude": 100, "longitude": 1, "radius_km": 1}, "within ±90"),
    ],
)
def test_a_bad_watch_is_refused_with_its_cause(db, details, cause):
    with pytest.raises(UserError, match=cause):
        watching.add(db, "watch", "test", **details)
