from collections import Counter

import pytest

from bmm.definitions import keyword_hits
from bmm.posts import NONE
from bmm.synthetic import events, sample
from bmm.synthetic.catalogue import EVERYDAY, MAX_EVENTS, THEMES
from bmm.synthetic.scenes import paint
from bmm.vision.images import working_copy


def test_a_seed_gives_one_sample():
    assert sample(20, images=0.2) == sample(20, images=0.2) != sample(20, images=0.2, seed=1)


def test_shares_and_times_are_as_asked():
    drawn = sample(2000, n_events=3, background=0.7, end=1e9, days=2)
    counts = Counter(label for _, label in drawn)
    assert counts.keys() == {NONE, *(event.name for event in events(3))}
    assert counts[NONE] == pytest.approx(1400, abs=70)
    assert all(1e9 - 2 * 86_400 <= post.uploaded_at <= 1e9 and post.image is None for post, _ in drawn)


def test_keywords_find_some_of_an_event_and_little_else():
    posts, labels = zip(*sample(1000), strict=True)
    hits = keyword_hits(posts, {event.name: event.query for event in events()})
    right = sum(hit == label for hit, label in zip(hits, labels, strict=True))
    assert 0.4 < right / (len(labels) - labels.count(NONE)) < 0.8
    assert right / sum(map(bool, hits)) > 0.95


def test_events_are_distinct_up_to_the_limit():
    assert len({event.name for event in events(MAX_EVENTS)}) == MAX_EVENTS
    with pytest.raises(ValueError, match="0 to 200"):
        events(MAX_EVENTS + 1)


@pytest.mark.parametrize("theme", [theme.name for theme in THEMES + EVERYDAY])
def test_each_theme_has_pictures_that_are_not_reposts_of_each_other(theme):
    first, second = (working_copy(paint(theme, seed)).print for seed in (0, 1))
    assert ((first ^ second) % 2**64).bit_count() > 6
