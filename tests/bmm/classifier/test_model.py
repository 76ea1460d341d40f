import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bmm import model_files, synthetic
from bmm.classifier import EventClassifier
from bmm.definitions import keyword_hits
from bmm.evaluation import classification_scores
from bmm.posts import NONE, Post
from bmm.vision.features import ImageFeatures
from tests.support.stories import story

QUERIES = {event.name: event.query for event in synthetic.events(4)}


def sample(n, seed=0, **settings):
    return map(list, zip(*synthetic.sample(n, seed=seed, **settings), strict=True))


def macro_f1(model, **settings):
    posts, truth = sample(600, seed=9, **settings)
    return classification_scores(truth, model.predict(posts)).macro_f1


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


def with_pictures(posts, labels, noise, seed):
    rng, names = np.random.default_rng(seed), [*QUERIES, NONE]
    looks = np.eye(16)[[names.index(label) for label in labels]] + rng.normal(0, noise, (len(posts), 16))
    images = (ImageFeatures(rng.integers(50, size=8), look / np.linalg.norm(look)) for look in looks)
    return [replace(post, image=image) for post, image in zip(posts, images, strict=True)]


@pytest.fixture(scope="module")
def model():
    posts, labels = sample(600)
    return EventClassifier().fit(with_pictures(posts, labels, 0.1, 0), labels)


def test_labelled_events_are_learned(model):
    assert model.classes_ == [*sorted(QUERIES), NONE]
    assert macro_f1(model) > 0.95
    assert model.predict([Post(title=query) for query in QUERIES.values()]) == list(QUERIES)


def test_keywords_alone_find_the_posts_that_lack_them():
    posts, _ = sample(1000)
    model = EventClassifier().fit(posts, [None] * len(posts), queries=QUERIES)
    new, truth = sample(600, seed=9)
    missed = [at for at, hit in enumerate(keyword_hits(new, QUERIES)) if hit is None and truth[at] != NONE]
    assert len(missed) > 50
    assert np.mean([model.predict([new[at]]) == [truth[at]] for at in missed]) > 0.9
    assert macro_f1(model) > 0.93
    assert model.predict([Post(title=query) for query in QUERIES.values()]) == list(QUERIES)


def test_unlabelled_posts_make_up_for_few_labels():
    posts, labels = sample(1000)
    few = [label if labels[:at].count(label) < 3 else None for at, label in enumerate(labels)]
    labelled = [at for at, label in enumerate(few) if label]
    alone = EventClassifier().fit([posts[at] for at in labelled], [few[at] for at in labelled])
    assert macro_f1(EventClassifier().fit(posts, few)) > max(0.9, macro_f1(alone) + 0.05)


def test_wrong_labels_cost_little():
    posts, labels = sample(600, background=0)
    names = sorted(QUERIES)
    wrong = [label if at % 10 else names[names.index(label) - 1] for at, label in enumerate(labels)]
    right_score, wrong_score = (macro_f1(EventClassifier().fit(posts, y), background=0) for y in (labels, wrong))
    assert wrong_score > right_score - 0.02


def test_a_flood_elsewhere_and_a_fire_in_the_flooded_city_are_none():
    posts = story("Calgary", "flood", 80) + story("Boulder", "fire", 80) + story("town", "chat", 160)
    model = EventClassifier().fit(posts, ["a"] * 80 + ["b"] * 80 + [NONE] * 160)
    assert set(model.predict(story("Calgary", "flood", 30, 1))) == {"a"}
    assert set(model.predict(story("Manila", "flood", 30, 1) + story("Calgary", "fire", 30, 1))) == {NONE}


@pytest.mark.parametrize("by_keywords", [True, False])
def test_one_event_without_none_labels_leaves_its_twin_alone(by_keywords):
    posts = story("Calgary", "flood", 80) + story("Manila", "flood", 80, 1) + story("town", "chat", 300)
    labels = ["a" if at < 15 and not by_keywords else None for at in range(len(posts))]
    model = EventClassifier().fit(posts, labels, queries={"a": "calgary flood"} if by_keywords else None)
    assert set(model.predict(story("Calgary", "flood", 30, 2))) == {"a"}
    assert set(model.predict(story("Manila", "flood", 30, 2) + story("town", "chat", 30, 2))) == {NONE}


def test_events_alone_still_reject_the_unrelated():
    model = EventClassifier().fit(story("Calgary", "flood", 80) + story("Boulder", "fire", 80), ["a"] * 80 + ["b"] * 80)
    assert set(model.predict([*story("town", "chat", 30), Post()])) == {NONE}


def test_a_telling_picture_decides_when_the_text_is_a_file_name(model):
    posts, truth = sample(200, seed=9)
    photos = [Post(title="IMG_0520", image=post.image) for post in with_pictures(posts, truth, 0.1, 1)]
    assert np.mean(np.array(model.predict(photos)) == truth) > 0.95
    assert model.explain(photos[0]).image_share == 1


def test_useless_pictures_change_no_answer():
    posts, labels = sample(600)
    model = EventClassifier().fit(with_pictures(posts, labels, 100, 0), labels)
    new, truth = sample(300, seed=9)
    worded = [post for post in with_pictures(new, truth, 100, 1) if post.tags]
    assert np.array_equal(model.predict_proba(worded), EventClassifier().fit(posts, labels).predict_proba(worded))


def test_telling_visual_words_join_the_topics_where_the_text_is_weak():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=900)
    images = [ImageFeatures(rng.integers(12, size=20) + 8 * label) for label in labels]
    posts = [Post(title=f"view{rng.integers(50)}", image=image) for image in images]
    model = EventClassifier().fit(posts[:700], list(map(str, labels[:700])))
    assert np.mean(np.array(model.predict(posts[700:])) == labels[700:].astype(str)) > 0.95
    assert not np.allclose(model.transform(posts[:1]), model.transform([replace(posts[0], image=None)]))


def test_pictures_do_not_count_against_an_event_that_had_none():
    posts, labels = sample(600)
    bare, pictured = min(QUERIES), with_pictures(posts, labels, 0.1, 0)
    model = EventClassifier().fit([posts[at] if y == bare else pictured[at] for at, y in enumerate(labels)], labels)
    rows = [at for at, label in enumerate(labels) if label == bare]
    seeing, blind = (model.predict_proba([each[at] for at in rows]) for each in (pictured, posts))
    assert np.log(seeing[:, 0] / seeing[:, -1]) == pytest.approx(np.log(blind[:, 0] / blind[:, -1]), abs=0.3)


def test_image_files_fit_a_featurizer_that_is_saved_too():
    posts, labels = sample(40, images=1.0, n_events=2)
    posts[0] = replace(posts[0], image=b"no image")
    model = EventClassifier().fit(posts, labels)
    loaded = EventClassifier.load(io.BytesIO(saved(model)))
    assert loaded.featurizer.version_ == model.featurizer.version_
    assert np.array_equal(loaded.predict_proba(posts), model.predict_proba(posts))
    assert np.array_equal(model.predict_proba(posts[:1]), model.predict_proba([replace(posts[0], image=None)]))


def test_reasons_name_the_telling_words_as_written():
    posts = story("Calgary", "flood", 80) + story("town", "chat", 80)
    reasons = EventClassifier().fit(posts, ["a"] * 80 + [NONE] * 80).explain(Post(title="Floods hit Calgary, zzz"))
    assert [word for word, _ in reasons.words[:2]] == ["calgary", "floods"]
    assert reasons.image_share == 0


def test_topics_and_their_proportions_agree(model):
    topics = model.topic_words(5)
    place = next(iter(QUERIES.values())).split()[0].lower()
    proportions = model.transform([Post(title=place)])
    assert proportions.shape == (1, len(topics))
    assert place in dict(model.topic_words(30)[proportions.argmax()])


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_seed_gives_one_model_and_a_file_restores_it(preset):
    posts, labels = sample(400)
    some = [label if at % 2 else None for at, label in enumerate(labels)]
    first, again, other = (EventClassifier(preset, random_state=seed).fit(posts, some) for seed in (1, 1, 2))
    assert saved(first) == saved(again) != saved(other)
    loaded = EventClassifier.load(io.BytesIO(saved(first)))
    assert np.array_equal(loaded.predict_proba(posts), first.predict_proba(posts))
    assert (loaded.classes_, loaded.round_errors_) == (first.classes_, first.round_errors_)


def test_the_paper_preset_has_twelve_rounds_twenty_topics_and_only_its_labels():
    model = EventClassifier("paper").fit(*sample(400, background=0))
    assert (len(model.round_errors_), len(model.topic_words()), model.classes_) == (12, 20, sorted(QUERIES))
    assert macro_f1(model, background=0) > 0.8


def test_a_result_does_not_depend_on_the_batch(model):
    posts, truth = sample(60, seed=9)
    posts = [*with_pictures(posts, truth, 0.3, 1), *posts, Post()]
    assert np.array_equal(model.predict_proba(posts), np.vstack([model.predict_proba([post]) for post in posts]))
    assert model.predict_proba([]).shape == (0, len(model.classes_))


POSTS = st.builds(
    Post,
    title=st.sampled_from(["", "flood", "Calgary flood", "big Fire", "地震"]) | st.text(max_size=12),
    tags=st.lists(st.text(max_size=5), max_size=2),
    image=st.sampled_from([None, ImageFeatures([]), ImageFeatures([1, 2]), ImageFeatures([3], np.ones(4) / 2)]),
    owner=st.sampled_from([None, "one"]),
)


@given(st.lists(st.tuples(POSTS, st.sampled_from(["a", "b", "c", NONE, None])), max_size=10), POSTS)
def test_any_small_pool_gives_probabilities_or_a_plain_refusal(pool, new):
    try:
        model = EventClassifier().fit([post for post, _ in pool], [label for _, label in pool], queries={"a": "flood"})
    except ValueError as error:
        assert "nothing to learn from" in str(error)
        return
    assert EventClassifier.load(io.BytesIO(saved(model))).predict_proba([new]).sum() == pytest.approx(1)
    assert 0 <= model.explain(new).image_share <= 1


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        ([None, NONE], {}, "no post is labelled with an event"),
        (["a", "a"], {}, "one event"),
        (["a"], {}, "2 posts, but 1 labels"),
        (["a", "b"], {"preset": "best"}, "no preset 'best'"),
        (["a", "b"], {"preset": "paper"}, "15 times"),
    ],
)
def test_refusals_name_their_cause(labels, settings, cause):
    with pytest.raises(ValueError, match=cause):
        EventClassifier(**settings).fit([Post(title="flood"), Post(title="fire")], labels)


def test_another_file_is_refused():
    model_files.write(file := io.BytesIO(), {"kind": "other"}, {})
    with pytest.raises(model_files.ModelFileError, match="no event classifier"):
        EventClassifier.load(file)
