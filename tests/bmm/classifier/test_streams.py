"""Names, time, rivals and albums."""

import io
from dataclasses import replace

import numpy as np
import pytest

from bmm import BMMSLDA, Definition, EventClassifier, Limits, Post
from bmm.classifier.scorer import TERMS
from bmm.clocks import DAY, HOUR
from bmm.posts import NONE
from tests.support.stories import START, story

CHATTER = story("town", "chat", 2000, days=(0, 10))
CALGARY = story("Calgary", "flood", 150, days=(3, 5))
MANILA = story("Manila", "flood", 150, 1, days=(7, 9))


def learn(posts, definition="calgary flood", **settings):
    return EventClassifier(**settings).fit(posts, [None] * len(posts), queries={"a": definition})


def share(model, posts):
    return np.mean(np.array(model.predict(posts)) == "a")


@pytest.fixture(scope="module")
def model():
    return learn(CHATTER + CALGARY + MANILA)


def test_a_look_alike_becomes_a_rival(model):
    assert (share(model, CALGARY), share(model, MANILA), share(model, CHATTER)) == (1, 0, 0)
    found = model.findings_["a"]
    assert [name for name, _ in found.names] == ["calgary"]
    assert [rival.names[0] for rival in found.rivals] == ["manila"]
    assert found.rivals[0].posts == pytest.approx(150, abs=5)


def test_a_look_alike_that_the_model_never_met_is_kept_out(model):
    assert share(model, story("Lagos", "flood", 30, days=(3, 5))) == 0


def test_two_keywords_of_three_without_the_name_are_a_look_alike():
    model = learn(CHATTER + CALGARY + MANILA, "calgary flood river")
    assert (share(model, CALGARY), share(model, MANILA)) == (1, 0)


def test_an_everyday_name_takes_no_chatter():
    holidays = story("Calgary", "chat", 200, 2, days=(0, 10))
    model = learn(CHATTER + CALGARY + holidays)
    assert share(model, CALGARY) == 1
    assert share(model, holidays) < 0.02


@pytest.mark.parametrize(("days", "expected"), [((3, 5), 1), ((7, 9), 0)])
def test_another_language_joins_by_a_few_shared_names_and_the_same_course(days, expected):
    foreign = story("Kalgarien", "hochwasser", 130, days=days) + story(
        "Kalgarien Calgary", "hochwasser", 20, 1, days=days
    )
    assert share(learn(CHATTER + CALGARY + foreign), foreign[:130]) == expected


def test_an_added_name_joins_its_posts_and_a_struck_one_parts_them():
    assert share(learn(CHATTER + CALGARY + MANILA, Definition(["calgary flood"], names=["Manila"])), MANILA) == 1
    suburb = story("Bowness", "flood", 60, 3, days=(3, 5))
    posts = CHATTER + CALGARY + suburb + story("Bowness near Calgary", "flood", 40, 4, days=(3, 5))
    assert share(learn(posts), suburb) == 1
    parted = learn(posts, Definition(["calgary flood"], struck=["Bowness"]))
    assert (share(parted, suburb), share(parted, CALGARY)) == (0, 1)


def test_a_few_labels_part_a_look_alike_from_a_broad_query():
    manila = story("Manila", "flood", 150, 1, days=(7, 9), keyword=True)
    posts = manila + story("Calgary", "flood", 150, days=(3, 5), keyword=True) + CHATTER
    assert share(learn(posts, "flood"), manila) == 1
    model = EventClassifier().fit(posts, [NONE] * 4 + [None] * (len(posts) - 4), queries={"a": "flood"})
    assert (share(model, manila), share(model, posts[150:300])) == (0, 1)


def test_a_few_labels_undo_a_wrong_join_and_leave_the_model_sure_of_the_rest():
    twin = story("Manila", "flood", 100, 1, days=(3, 5)) + story("Manila with Oxfam", "flood", 50, 2, days=(3, 5))
    posts = twin + CALGARY + story("Calgary with Oxfam", "flood", 50, 3, days=(3, 5)) + CHATTER
    assert share(learn(posts), twin) == 1
    labels = [NONE] * 5 + [None] * 145 + ["a"] * 5 + [None] * (len(posts) - 155)
    model = EventClassifier().fit(posts, labels, queries={"a": "calgary flood"})
    assert share(model, twin) == 0
    assert model.predict_proba(CALGARY)[:, 0].min() > 0.9


def test_limits_and_exclusions_hold_in_prediction_and_limits_can_be_replaced(model):
    assert not model.predict_proba(CALGARY, {"a": Limits(ends_at=START)})[:, 0].any()
    excluding = learn(CHATTER + CALGARY, "calgary flood -insurance")
    assert excluding.predict([Post(title="Calgary flood"), Post(title="Calgary flood insurance")]) == ["a", NONE]


def test_a_file_restores_what_was_learned_and_no_answer_depends_on_its_batch(model):
    model.save(file := io.BytesIO())
    loaded, posts = EventClassifier.load(file), CALGARY[:5] + MANILA[:5] + CHATTER[:5]
    assert (loaded.findings_, loaded.definitions_) == (model.findings_, model.definitions_)
    assert np.array_equal(np.vstack([loaded.predict_proba([post]) for post in posts]), model.predict_proba(posts))


@pytest.mark.parametrize("left_out", TERMS)
def test_any_term_can_be_left_out(model, left_out):
    without = learn(CHATTER + CALGARY + MANILA, terms=TERMS.keys() - {left_out})
    assert share(without, CALGARY) > 0.95
    had_no_part = left_out in ("pictures", "albums")
    assert np.array_equal(*(each.predict_proba(CALGARY + MANILA) for each in (without, model))) == had_no_part


def test_an_unknown_term_is_refused():
    with pytest.raises(ValueError, match="no term 'magic'"):
        learn(CALGARY, terms=["magic"])


def test_boosting_stops_when_more_rounds_add_nothing():
    labels = np.arange(1200) % 2
    assert len(BMMSLDA(n_iter_no_change=2).fit([3 * np.eye(2, dtype=int)[labels]], labels).estimators_) == 3


SHOT = Post(title="Calgary flood", owner="a", taken_at=START + 4 * DAY + 15 * HOUR, latitude=51.0, longitude=-114.1)
BARE = replace(SHOT, title="IMG_0520")


@pytest.fixture(scope="module")
def with_album():
    return learn([*CHATTER, *CALGARY, replace(SHOT, uploaded_at=START + 5 * DAY)])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"taken_at": SHOT.taken_at + HOUR}, "a"),
        ({"uploaded_at": START + 40 * DAY}, "a"),
        ({"taken_at": START + 4 * DAY}, "a"),
        ({"taken_at": 0.0, "uploaded_at": START + 5 * DAY + 60}, "a"),
        ({"title": "Our street"}, "a"),
        ({"title": "Our street", "taken_at": SHOT.taken_at + DAY}, "a"),
        ({"title": "Our street", "taken_at": SHOT.taken_at + DAY, "latitude": 51.1}, NONE),
        ({"title": "Our street", "taken_at": SHOT.taken_at + 2 * DAY}, NONE),
        ({"taken_at": SHOT.taken_at + 9 * DAY}, NONE),
        ({"latitude": 49.3, "longitude": -123.1}, NONE),
        ({"owner": "b"}, NONE),
        ({"owner": None}, NONE),
    ],
)
def test_a_photo_belongs_with_its_owners_shots_of_the_same_occasion(with_album, changes, expected):
    photo = replace(BARE, **changes)
    assert with_album.predict([photo]) == [expected]
    assert with_album.explain(photo).by_album == (expected == "a")


def test_albums_count_for_nothing_where_owners_mix_their_subjects():
    mixed = [
        replace(post, owner="a", taken_at=START + at * 60)
        for at, post in enumerate(np.random.default_rng(0).permutation(CALGARY + CHATTER[:150]))
    ]
    model = EventClassifier().fit(mixed, ["a" if "Calgary" in post.title else NONE for post in mixed])
    assert model.predict([replace(post, title="coffee and music in town") for post in mixed]) == [NONE] * 300
