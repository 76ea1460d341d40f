import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.discovery_photos import synthetic_photos
from benchmarks.scores import bcubed_f1
from bmm.clocks import DAY, HOUR, clock_is_plausible
from bmm.discovery.clustering import cluster
from bmm.discovery.groups import quantiles
from bmm.discovery.summary import summarise
from bmm.posts import NONE, Post

T = 1.7e9
WORDS = [
    first + second + "x" for first in "bcdfghjklmnpqrstvw" for second in ("aba", "ebo", "iku", "olu", "umi", "ary")
]


def album(owner, tags, start=T, n=4, uploaded=T + DAY, **fields):
    return [
        Post(tags=tags.split(), owner=owner, taken_at=start + 600 * i, uploaded_at=uploaded + i, **fields)
        for i in range(n)
    ]


def talk(n, also="", start=T - 10 * DAY, days=20, seed=0):
    rng = random.Random(seed)
    return [
        Post(description=" ".join([also, *rng.sample(WORDS, 5)]), uploaded_at=start + rng.uniform(0, days) * DAY)
        for _ in range(n)
    ]


def together(*albums):
    """Whether the albums make one event; each must stay whole."""
    clusters = iter(cluster([post for each in albums for post in each]).tolist())
    found = [{next(clusters) for _ in each} for each in albums]
    assert all(len(each) == 1 and -1 not in each for each in found)
    return len(set.union(*found)) == 1


def test_owners_at_one_event_are_joined():
    assert together(album("a", "regatta cowes sail"), album("b", "regatta cowes", T + HOUR))


def test_one_owners_events_stay_apart_despite_shared_tags_and_one_upload():
    late = T + 30 * DAY
    assert not together(
        album("a", "nikon concert london metallica", uploaded=late),
        album("a", "nikon concert london radiohead", T + 7 * DAY, uploaded=late),
    )


def test_the_days_of_a_festival_are_joined():
    assert together(*(album("a", "roskilde festival", T + day * DAY, uploaded=T + 4 * DAY) for day in range(3)))


def test_a_yearly_event_is_one_event_a_year():
    next_year = T + 365 * DAY
    assert not together(album("a", "cowes regatta"), album("b", "cowes regatta", next_year, uploaded=next_year + DAY))


@pytest.mark.parametrize("wrong", [T - 365 * DAY, T + 365 * DAY, 946_684_800, T + 9 * HOUR])
def test_a_wrong_clock_does_not_split_an_event(wrong):
    assert together(album("a", "regatta cowes sail"), album("b", "regatta cowes sail", wrong))


def test_a_clock_that_keeps_resetting_does_not_join_events():
    assert not together(album("a", "wedding", 946_684_800), album("a", "skiing", 946_684_800, uploaded=T + 60 * DAY))


def test_place_joins_and_parts():
    here, there = {"latitude": -16.5, "longitude": 179.9999}, {"latitude": 48.0, "longitude": 2.0}
    assert together(album("a", "", **here), album("b", "", latitude=-16.5, longitude=-179.9999))
    assert not together(album("a", "marathon paris", **there), album("b", "marathon fiji", **here))


def test_the_position_of_a_device_without_a_fix_is_no_place():
    nowhere = {"latitude": 0.0, "longitude": 0.0}
    assert not together(album("a", "wedding", **nowhere), album("b", "skiing", **nowhere))


def test_file_names_are_not_shared_words():
    assert not together(album("a", "", title="IMG_0520.jpg"), album("b", "", title="IMG_0521.jpg"))


def test_an_agencys_posts_are_not_one_session():
    posts = [replace(post, owner="agency") for post in talk(200, days=2)]
    assert np.bincount(cluster(posts) + 1)[1:].max(initial=0) < 20


def test_a_burst_stands_out_of_everyday_talk():
    clusters = cluster(talk(60, "#ferrystrike harbour", T, 0.5, seed=1) + talk(1000))
    assert (clusters[:60] == 0).all()
    assert (clusters[60:] == -1).mean() > 0.98


def test_an_events_languages_are_joined():
    english, spanish = talk(80, "train crash derailed", T, 0.5, 1), talk(80, "tren accidente muertos", T, 0.5, 2)
    for post in english[::2] + spanish[::2]:
        post.tags = ["santiago"]
    assert (cluster(english + spanish + talk(500))[:160] == 0).all()


def test_crowds_with_the_same_words_in_two_towns_stay_apart():
    north, south = talk(60, "flood sandbags ulmaska", T, 1, 1), talk(60, "flood sandbags kormora", T, 1, 2)
    for crowd, latitude in ((north, 60.0), (south, 45.0)):
        for post in crowd:
            post.latitude, post.longitude = latitude, 20.0
    clusters = cluster(north + south + talk(500))
    assert sorted([*{*clusters[:60]}, *{*clusters[60:120]}]) == [0, 1]


def test_a_steady_theme_is_background_in_a_stream():
    posts = talk(150, "sunset beach", seed=1) + talk(850)
    assert (cluster(posts)[:150] == 0).mean() > 0.9
    assert (cluster(posts, themes=False) == -1).mean() > 0.95


@pytest.mark.parametrize(
    ("missing", "least"),
    [((), 0.92), (("latitude", "longitude"), 0.9), (("taken_at",), 0.8), (("uploaded_at",), 0.88), (("owner",), 0.8)],
)
def test_synthetic_photos_with_a_field_missing(missing, least):
    posts, labels = zip(*synthetic_photos(4000, seed=2), strict=True)
    clusters = cluster(replace(post, **dict.fromkeys(missing)) for post in posts)
    truth = [None if label == NONE else label for label in labels]
    assert bcubed_f1(truth, [None if each < 0 else each for each in clusters]) > least


times = st.none() | st.floats(-3e10, 2.5e11) | st.sampled_from([T, T + 60])
any_post = st.builds(
    Post,
    title=st.sampled_from(["", "flood", "river flood", "東京地震", "IMG_0001"]),
    owner=st.sampled_from([None, "", "a", "b"]),
    taken_at=times,
    uploaded_at=times,
    latitude=st.none() | st.floats(-90, 90),
    longitude=st.none() | st.floats(-180, 180),
)


@pytest.mark.filterwarnings("error")
@given(st.lists(any_post, max_size=25), st.booleans())
def test_any_posts_get_clusters_numbered_by_size(posts, themes):
    clusters = cluster(posts, themes=themes)
    sizes = np.bincount(clusters[clusters >= 0]).tolist()
    assert len(clusters) == len(posts)
    assert sizes == sorted(sizes, reverse=True)
    assert min(sizes, default=2) >= 2
    assert summarise(posts, {}).voices <= len(posts)


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-9, 9) | st.just(np.nan)), min_size=1), st.floats(0, 1))
def test_group_quantiles_are_numpys(pairs, share):
    groups, values = map(np.array, zip(*pairs, strict=True))
    for group, found in enumerate(quantiles(groups, values, share)[0]):
        known = values[(groups == group) & ~np.isnan(values)]
        assert found == np.quantile(known, share, method="nearest") if len(known) else np.isnan(found)


def test_a_taken_time_that_copies_the_upload_time_is_no_clock():
    assert clock_is_plausible(Post(taken_at=T - 60, uploaded_at=T))
    assert not clock_is_plausible(Post(taken_at=T, uploaded_at=T))


def test_a_summary_is_of_what_the_owners_share():
    crowd = [album(name, "Fête Lumières photo", n=1, latitude=45.7641, longitude=4.8357)[0] for name in "bcdefg"]
    posts = album("a", "mystudio photo", n=30) + crowd + album("h", "Lumières", T - 400 * DAY, n=1)
    summary = summarise(posts, {"photo": 0.5})
    assert summary.words[:2] == ["lumières", "fête"]
    assert (summary.voices, summary.place, summary.start) == (8, (45.76, 4.84), T)
    assert len({posts[row].owner for row in summary.samples}) == 6


def test_reposts_without_owners_are_one_voice():
    text = "Ferry service halted by harbour flood this morning"
    assert summarise([Post(title=text), Post(title=f"RT {text} wow"), Post(title="Flood")], {}).voices == 2
