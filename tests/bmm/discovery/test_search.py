import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.scores import retrieval_f_score
from bmm import synthetic
from bmm.definitions import keyword_hits
from bmm.discovery.keyword_method import keyword_score, keyword_search, most_similar
from bmm.discovery.retrieval import expansion_words, match
from bmm.discovery.search import search
from bmm.discovery.topic_method import N_TOPICS, topic_search, weighted_topics
from bmm.posts import Post
from bmm.query import Query
from bmm.text import post_text

METHODS = [search, keyword_search, lambda posts, query: topic_search(posts, query, ["flood river"])]


@pytest.fixture(scope="module")
def stream():
    return tuple(zip(*synthetic.sample(1500, n_events=3), strict=True))


def test_search_finds_the_posts_that_lack_the_keywords(stream):
    posts, labels = stream
    for event in synthetic.events(3):
        relevant = [row for row, label in enumerate(labels) if label == event.name]
        hits = [row for row, hit in enumerate(keyword_hits(posts, {"it": event.query})) if hit]
        found = search(posts, Query.parse(event.query))
        assert retrieval_f_score(relevant, found.rows.tolist()) > 0.87 > retrieval_f_score(relevant, hits)
        assert found.rows[0] in hits
        assert (np.diff(found.scores) <= 0).all()


def test_rare_words_count_more():
    posts = [Post(title=title) for title in ("calgary flood", "calgary", "flood", "flood", "flood", "cat")]
    both, rare, common, _, _, neither = match(posts, Query.parse("calgary flood"))
    assert 1 == both > rare > common > neither == 0


def test_expansion_adds_what_sets_the_hits_apart():
    posts = [Post(title="calgary sandbags photo")] * 5 + [Post(title="cat photo")] * 30
    assert set(expansion_words(posts, Query.parse("calgary"))) == {"calgari", "sandbag"}


def test_a_phrase_must_stand_together():
    posts = [Post(title="Bow River"), Post(title="A river and a bow")]
    assert search(posts, Query.parse('"bow river"')).rows.tolist() == [0]


@pytest.mark.parametrize("method", METHODS)
def test_exclusions_and_empty_results(method):
    posts = [Post(title="Flood"), Post(title="Flood insurance"), Post(title="Cat")]
    assert method(posts, Query.parse("flood -insurance")).rows.tolist() == [0]
    assert method(posts[2:], Query.parse("flood")).rows.tolist() == []
    assert method([], Query.parse("flood")).rows.tolist() == []


@pytest.mark.parametrize(
    ("post", "score"),
    [
        (Post(title="soccer match tonight"), 1),
        (Post(description="soccer, more soccer tonight"), 1.5),
        (Post(tags=["soccer", "night"]), 0.25),
        (Post(title="soccer rome tonight"), 200),  # F = 0.8
        (Post(title="soccer rome late tonight"), 2),  # F = 0.67
    ],
)
def test_keyword_scores_are_the_papers(post, score):
    assert keyword_score(post, {"soccer", "rome"}) == score


def test_keyword_method_cuts_at_two_fifths_and_links_to_the_most_similar():
    titles = ["goal rome derby", "goal rome derby night", "goal oslo snow", "goal oslo snow ice"]
    posts = [*(Post(title=title) for title in titles), Post(tags=["goal", "tag", "only"])]
    found = keyword_search(posts, Query.parse("goal"))
    assert (found.rows.tolist(), found.events.tolist()) == ([0, 1, 2, 3], [0, 0, 1, 1])


@given(
    st.lists(
        st.sets(st.sampled_from(["red", "green", "blue", "cat", "dog", "fish"]), min_size=1), min_size=2, max_size=40
    )
)
def test_most_similar_agrees_with_all_pairs(texts):
    def similarity(a, b):
        return len(texts[a] & texts[b]) / (len(texts[a]) + len(texts[b])) if a != b else 0

    for a, nearest in enumerate(most_similar([Post(tags=sorted(text)) for text in texts])):
        assert similarity(a, nearest) == max(similarity(a, b) for b in range(len(texts)))


def test_weighted_topics_are_a_joint_distribution():
    topics = weighted_topics([["goal", "rome"] * 20, ["snow"] * 10], {"goal": 0, "rome": 1, "snow": 2}, 0)
    assert topics.shape == (N_TOPICS, 3)
    assert topics.sum() == pytest.approx(1, abs=1e-4)


def test_topic_method_selects_by_the_pages(stream):
    posts, labels = stream
    event = synthetic.events(3)[0]
    pages = [post_text(post) for post, label in synthetic.sample(300, n_events=3, seed=1) if label == event.name]
    found = topic_search(posts, Query.parse(event.query), pages)
    assert np.mean([labels[row] == event.name for row in found.rows[:200]]) > 0.9
    assert len(found.rows) > labels.count(event.name) / 2


def test_topic_method_tells_events_apart_by_time():
    posts = [Post(title="soccer", taken_at=1.3e9 + 3e6 * (i % 2) + 60 * i) for i in range(400)]
    events = topic_search(posts, Query.parse("soccer"), ["soccer in rome"]).events
    assert len({*events[::2]}) == len({*events[1::2]}) == 1
    assert events[0] != events[1]


def test_topic_method_needs_words():
    with pytest.raises(ValueError, match="at least one page"):
        topic_search([Post(title="flood")], Query.parse("flood"), ["the"])
