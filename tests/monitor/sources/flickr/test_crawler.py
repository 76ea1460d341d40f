import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.errors import NotFound, UserError
from monitor.events import tracking
from monitor.sources import searches, subjects, watching
from monitor.sources.flickr import crawler as crawling
from monitor.sources.flickr import paging
from monitor.sources.flickr.crawler import Crawler
from monitor.sources.inbox import Inbox
from monitor.store.collection import call_budget, cursors, gaps
from monitor.store.collection.call_budget import Share
from monitor.store.collection.cursors import Purpose, Window
from monitor.store.collection.watches import Watch
from monitor.store.documents import erasure
from tests.support.collecting import Clock, crawl, settings_for, stored
from tests.support.flickr import TOO_MANY, UNAVAILABLE, Reply, failure
from tests.support.needs import sqlite_only


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch, crawling)


@pytest.fixture
def crawler(db, flickr, clock):
    return Crawler(db, settings_for(flickr), Inbox(db))


def titles(db):
    return {row.title for row in stored(db).values()}


def gaps_of(db):
    with db.read() as tx:
        return gaps.latest(tx, 10)


@given(
    st.dictionaries(st.integers(0, 5000), st.sampled_from([1, 2, 499, 500, 501, 3500, 4100]), max_size=8),
    st.sampled_from([0.2, 1, 3]),
)
def test_paging_reads_every_photo_or_reports_its_second(crowds, error_of_total):
    photos = [(second, number) for second in sorted(crowds) for number in range(crowds[second])]
    queue, seen, lost = [Window("key", Purpose.POLL, 0, 5000)], set(), set()
    while queue:
        window = queue.pop()
        matching = [photo for photo in photos if window.first <= photo[0] <= window.last]
        page = matching[: paging.RESULT_CAP][(window.page - 1) * 500 :][:500]
        seen.update(page)
        rest = paging.rest(window, [second for second, _ in page], int(len(matching) * error_of_total), 500)
        queue += rest.windows
        if rest.lost:
            lost.update(range(rest.lost.first, rest.lost.last + 1))
    assert lost == {second for second, crowd in crowds.items() if crowd > paging.RESULT_CAP}
    assert {second for second, _ in set(photos) - seen} == lost


def test_a_page_that_is_out_of_order_does_not_move_the_start():
    window = Window("key", Purpose.POLL, 0, 1000)
    assert paging.rest(window, [900, 10, 800], total=9, page_size=3).windows == [window._replace(page=2)]


def test_flickr_is_sent_words_as_they_were_typed():
    watch = Watch("w", 'Flooding “São Paulo” -"bank of america"', None, None, None, None, datetime.now(UTC))
    assert [search.parameters() for search in searches.for_watch(watch)] == [
        {"text": 'Flooding -"bank of america"'},
        {"text": '"São Paulo" -"bank of america"'},
        {"tags": "saopaulo", "tag_mode": "any"},
    ]


def test_an_event_collects_two_of_its_words_its_tags_and_its_place(db, flickr, crawler):
    query = 'calgary flood "bow river" -insurance'
    tracking.add(db, "flood", "test", query=query, latitude=51.0, longitude=-114.0, radius_km=50)
    wanted = {"Calgary flood", "The bow river in flood", "tagged", "IMG_0520"}
    flickr.add("Calgary flood")
    flickr.add("The bow river in flood")
    flickr.add("tagged", tags=("calgaryflood",))
    flickr.add("IMG_0520", position=(51.2, -114.3))
    flickr.add("Calgary stampede")
    flickr.add("Calgary flood insurance")
    flickr.add("insurance", tags=("calgaryflood",))
    flickr.add("IMG_0521", position=(45.0, -75.0))
    crawl(db, crawler)
    assert titles(db) == wanted


@sqlite_only
def test_a_watch_collects_any_word_in_its_region_even_across_the_date_line(db, flickr, crawler):
    watching.add(db, "fiji", "test", "cyclone flood", latitude=-17.0, longitude=179.9, radius_km=200)
    flickr.add("cyclone west", position=(-17.0, 179.0))
    flickr.add("flood east", position=(-17.0, -179.5))
    flickr.add("beach", position=(-17.0, 179.0))
    flickr.add("flood far away", position=(-17.0, 150.0))
    crawl(db, crawler)
    assert titles(db) == {"cyclone west", "flood east"}


@sqlite_only
def test_an_event_of_the_past_is_read_over_its_dates_and_then_left_alone(db, flickr, crawler, clock):
    start = datetime(2013, 6, 19, tzinfo=UTC)
    tracking.add(db, "flood", "test", query="flood", starts_at=start, ends_at=start + timedelta(days=10))
    for day in (-1, 3, 14, 30):
        flickr.add(f"flood {day}", uploaded=int((start + timedelta(days=day)).timestamp()))
    crawl(db, crawler)
    calls = len(flickr.calls)
    clock.advance(minutes=10)
    crawl(db, crawler)
    assert titles(db) == {"flood 3", "flood 14"}
    assert len(flickr.calls) == calls


@sqlite_only
@pytest.mark.parametrize(("late_by", "polls"), [({"minutes": 10}, 1), ({"hours": 6}, 12), ({"hours": 23}, 288)])
def test_a_photo_that_is_indexed_late_is_found(db, flickr, crawler, clock, late_by, polls):
    watching.add(db, "floods", "test", "flood")
    late = flickr.add("flood", uploaded=clock.ago(**late_by), indexed=False)
    crawl(db, crawler)
    late.indexed = True
    for _ in range(polls):
        clock.advance(minutes=5)
        crawl(db, crawler)
    assert list(stored(db)) == [late.id]


def test_repeats_and_forgotten_photos_are_not_delivered_and_edits_are(db, flickr, clock):
    watching.add(db, "floods", "test", "flood")
    edited, _ = flickr.add("flood", position=(51.05, -114.07), tags=("bow",)), flickr.add("another flood")
    flickr.add("forgotten flood", owner="gone@N01")
    with db.write() as tx:
        erasure.bury(tx, owners=["gone@N01"])
    crawl(db, Crawler(db, settings_for(flickr), Inbox(db)))
    edited.title, edited.updated = "flood on the Bow", edited.uploaded + 60
    clock.advance(minutes=5)
    published = []
    crawl(db, Crawler(db, settings_for(flickr), Inbox(db, published.extend)))
    assert [document.title for document in published] == ["flood on the Bow"]


def test_the_cursor_stays_until_the_inbox_confirms(db, flickr, clock):
    def refuse(documents):
        raise ConnectionError

    watching.add(db, "floods", "test", "flood")
    flickr.add("flood", uploaded=clock.ago(hours=20))
    with pytest.raises(ConnectionError):
        crawl(db, Crawler(db, settings_for(flickr), Inbox(db, refuse)))
    crawl(db, Crawler(db, settings_for(flickr), Inbox(db)))
    assert titles(db) == {"flood"}


@sqlite_only
def test_a_large_backfill_takes_turns_with_other_subjects_and_yields_to_its_own_poll(
    db, flickr, crawler, clock, monkeypatch
):
    monkeypatch.setattr(paging, "PAGE_SIZE", 5)
    watching.add(db, "many", "test", "flood storm quake")
    watching.add(db, "one", "test", "fire")
    for number in range(40):
        flickr.add("flood storm quake fire", uploaded=clock.ago(days=3, minutes=number))
    for name in ("many", "one"):
        subjects.backfill(db, name, clock.now() - timedelta(days=5), None, "test")
    crawl(db, crawler)
    assert Counter(call["text"] == "fire" for call in flickr.calls[:20]) == {True: 10, False: 10}
    assert all(int(call["min_upload_date"]) > clock.ago(days=2) for call in flickr.calls[:2])
    assert len(stored(db)) == 40


@sqlite_only
@pytest.mark.parametrize(
    "fault",
    [
        TOO_MANY,
        UNAVAILABLE,
        failure(105, "Service currently unavailable"),
        Reply(b"BOOM", 502),
        Reply(b"<html>"),
        Reply(b"{}"),
    ],
)
def test_a_passing_error_pauses_calls_and_loses_nothing(db, flickr, crawler, clock, fault):
    watching.add(db, "floods", "test", "flood")
    flickr.add("flood")
    flickr.faults.extend([fault] * 15)
    for _ in range(16):
        assert not stored(db)
        crawl(db, crawler)
        clock.advance(minutes=6)
    assert titles(db) == {"flood"}
    assert not gaps_of(db)


@sqlite_only
def test_retry_after_is_obeyed(db, flickr, crawler, clock):
    watching.add(db, "floods", "test", "flood")
    flickr.faults.append(Reply(b"", 429, (("Retry-After", "900"),)))
    for minutes, calls in ((0, 1), (10, 1), (6, 3)):
        clock.advance(minutes=minutes)
        crawl(db, crawler)
        assert len(flickr.calls) == calls


def test_a_refused_search_is_one_gap_until_a_backfill_covers_it(db, flickr, crawler, clock):
    watching.add(db, "floods", "test", "flood")
    flickr.add("flood", uploaded=clock.ago(hours=5))
    flickr.before_call = lambda asked: failure(3, "Parameterless searches have been disabled")
    for _ in range(3):
        crawl(db, crawler)
        clock.advance(minutes=5)
    [gap] = gaps_of(db)
    assert (gap.subject, "disabled" in gap.cause) == ("watch 'floods'", True)
    assert gap.ends_at - gap.starts_at > timedelta(days=1)
    flickr.before_call = lambda asked: None
    subjects.backfill(db, "Floods", clock.now() - timedelta(days=2), None, "test")
    crawl(db, crawler)
    assert titles(db) == {"flood"}
    assert not gaps_of(db)


@sqlite_only
def test_a_window_that_always_fails_becomes_a_gap_while_others_go_on(db, flickr, crawler, clock, caplog):
    watching.add(db, "bad", "test", "quake")
    watching.add(db, "good", "test", "flood")
    flickr.before_call = lambda asked: asked["text"] == "quake" and Reply(b"", 500)
    with caplog.at_level(logging.ERROR):
        for _ in range(3 * crawling.MAX_FAILURES):
            crawl(db, crawler)
            clock.advance(minutes=5)
    assert [(gap.subject, gap.cause) for gap in gaps_of(db)] == [("watch 'bad'", "Flickr answered with HTTP 500")]


@sqlite_only
def test_background_is_sampled_at_its_rate(db, flickr, clock):
    for number in range(30):
        flickr.add(f"lunch {number}")
    crawl(db, Crawler(db, settings_for(flickr, flickr_background_per_hour=120), Inbox(db)))
    assert len(stored(db)) == 10


def test_closing_an_event_drops_its_cursors_and_its_backfill(db, clock):
    tracking.add(db, "flood", "test", query="calgary flood")
    watching.add(db, "news", "test", feed_url="https://news.example/rss")
    since = clock.now() - timedelta(days=9)
    subjects.backfill(db, "flood", since, None, "test")
    tracking.close(db, "flood", "test")
    subjects.align_cursors(db, background=False)
    with db.read() as tx:
        assert [cursor.subject for cursor in cursors.every(tx).values()] == ["watch 'news'"]
        assert not cursors.queued(tx)
    with pytest.raises(NotFound, match="no open event"):
        subjects.backfill(db, "flood", since, None, "test")
    with pytest.raises(UserError, match="a feed has no history"):
        subjects.backfill(db, "news", since, None, "test")


def test_the_budget_holds_among_rival_spenders_and_keeps_the_rechecks_share(db, clock):
    def spend(share):
        with db.write() as tx:
            return share if call_budget.spend(tx, share, 240) else None

    for period in range(2):
        with ThreadPoolExecutor(4) as pool:
            spent = Counter(pool.map(spend, [Share.SEARCH] * 30 + [Share.RECHECK] * 5))
        assert (spent[Share.SEARCH], spent[Share.RECHECK]) == (18, 2)
        with db.read() as tx:
            assert call_budget.left(tx, 240) == 220 - 20 * period
        clock.advance(seconds=302)
