import io
from math import log

import numpy as np
import pytest
from scipy import sparse

from bmm import BMMSLDA
from bmm.boosting import draw, reweigh, thin
from tests.support.counts import planted

HARD = {"n_classes": 4, "purity": (0.35, 0.15), "words_per_class": 60}
X, y = planted(800, **HARD)
NEW, NEW_LABELS = planted(800, **HARD, seed=1)


@pytest.fixture(scope="module", params=["soft", "hard"])
def model(request):
    return BMMSLDA(samples_per_class=40, vote=request.param).fit(X, y)


def test_weights_follow_a_worked_example():
    # Three classes and five documents. One wrong: ε = 1/5, α = ln 4 + ln 2, so its weight grows eightfold.
    error, round_weight, weights = reweigh(np.full(5, 0.2), np.array([True, False, False, False, False]), 3)
    assert (error, round_weight) == pytest.approx((1 / 5, log(8)))
    assert weights == pytest.approx(np.array([8, 1, 1, 1, 1]) / 12)
    # Then two light ones wrong: ε = 2/12, α = ln 5 + ln 2.
    error, round_weight, weights = reweigh(weights, np.array([False, True, True, False, False]), 3)
    assert (error, round_weight) == pytest.approx((1 / 6, log(10)))
    assert weights == pytest.approx(np.array([8, 10, 10, 1, 1]) / 30)


def test_a_faultless_round_has_a_finite_say_above_that_of_one_mistake():
    error, round_weight, weights = reweigh(np.ones(5), np.zeros(5, bool), 3)
    assert error == 0
    assert log(8) < round_weight < log(100)
    assert weights == pytest.approx(0.2)


def test_a_round_no_better_than_chance_has_no_weight_and_resets_the_weights():
    error, round_weight, weights = reweigh(np.array([8.0, 1, 1, 0]), np.array([True, False, False, True]), 3)
    assert (error, round_weight, weights.tolist()) == (0.8, 0, [1, 1, 1, 0])


def test_a_label_that_is_always_wrong_cannot_take_the_weight():
    wrong = np.arange(1000) == 0
    assert reweigh(np.ones(1000), wrong, 12)[2][0] > 0.9
    weights = np.ones(1000)
    for _ in range(12):
        weights = reweigh(weights, wrong, 12, max_weight=10)[2]
    assert weights[0] == pytest.approx(10 / 1009)


def test_a_class_is_drawn_by_weight():
    rng = np.random.default_rng(0)
    labels, weights = np.array([0, 1, 0, 0, 0]), np.array([1.0, 0.001, 3, 6, 0])
    times = np.bincount(np.concatenate([draw(labels, weights, 1, rng) for _ in range(3000)]), minlength=5)
    assert times / 3000 == pytest.approx([0.1, 1, 0.3, 0.6, 0], abs=0.025)


def test_a_small_class_comes_whole_with_its_heavy_documents_twice():
    labels, weights = np.array([0] * 3 + [1] * 20), np.array([1.0, 5, 1] + [1] * 20)
    rows = draw(labels, weights, 10, np.random.default_rng(0))
    assert sorted(rows[labels[rows] == 0]) == [0, 1, 1, 2]
    assert len(set(rows[labels[rows] == 1])) == 10


def test_a_large_pool_loses_from_its_large_classes_only():
    labels = np.repeat([0, -1, 1, 2], [500, 50, 10, 300])
    assert np.bincount(labels[thin(labels, 110, np.random.default_rng(0))]).tolist() == [50, 10, 50]


def test_rounds_improve_on_the_first(model):
    staged = list(model.staged_score(NEW, NEW_LABELS))
    assert len(staged) == len(model.round_errors_) == 12
    assert staged[-1] == model.score(NEW, NEW_LABELS) > staged[0] + 0.05


def test_the_vote_is_equation_5_or_its_soft_form(model):
    votes = np.array([member.predict_proba(NEW) for member in model.estimators_])
    if model.vote == "hard":
        votes = np.eye(4)[votes.argmax(axis=2)]
    assert model.predict_proba(NEW) == pytest.approx(np.average(votes, 0, model.estimator_weights_), abs=1e-6)
    assert np.array_equal(model.transform(NEW), np.hstack([member.transform(NEW) for member in model.estimators_]))


def test_the_paper_preset_replays_as_equations_2_to_4():
    model = BMMSLDA.paper(n_rounds=4, samples_per_class=40).fit(X, y)
    weights = np.ones(len(y))
    for member, error, round_weight in zip(
        model.estimators_, model.round_errors_, model.estimator_weights_, strict=True
    ):
        wrong = member.predict(X) != y
        assert error == pytest.approx(weights[wrong].sum() / weights.sum())
        assert round_weight == pytest.approx(log((1 - error) / error) + log(3))
        weights = weights * np.exp(round_weight * wrong)


def test_the_same_seed_gives_the_same_file_which_loads_as_the_same_model(model):
    first, second = io.BytesIO(), io.BytesIO()
    model.save(first)
    BMMSLDA(**model.get_params()).fit(X, y).save(second)
    assert first.getvalue() == second.getvalue()
    loaded = BMMSLDA.load(first)
    assert np.array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW))
    assert loaded.round_errors_ == model.round_errors_


def test_a_round_stays_within_its_limits_as_classes_and_unlabelled_documents_multiply():
    matrices, labels = planted(3000, n_classes=50)
    labels = [label if row < 2000 else None for row, label in enumerate(labels)]
    done = []
    model = BMMSLDA(n_topics=20, n_rounds=2, max_sample=200, max_unlabelled=30)
    model.fit(matrices, labels, progress=done.append)
    assert [member.word_counts_.sum() for member in model.estimators_] == [(200 + 30) * 32] * 2
    assert done == [0.5, 1]


def test_empty_documents_do_not_count_as_errors():
    matrices, labels = planted(90, purity=(1, 1))
    matrices = [sparse.vstack([matrix, sparse.csr_array((30, 30))]) for matrix in matrices]
    assert BMMSLDA(n_rounds=3).fit(matrices, [*labels, *[2] * 30]).round_errors_ == [0, 0, 0]


def test_one_class_is_always_the_answer():
    model = BMMSLDA(n_rounds=2).fit(X, ["flood"] * len(y))
    assert model.predict_proba(NEW) == pytest.approx(1)
    assert set(model.predict(NEW)) == {"flood"}


def test_rounds_that_all_fail_still_vote():
    model = BMMSLDA(n_topics=1, n_rounds=2).fit([[[1], [1]]], ["a", "b"])
    assert model.round_errors_ == [0.5, 0.5]
    assert model.predict_proba([[[1]]]).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: BMMSLDA().fit(X, [None] * len(y)), "needs labelled documents"),
        (lambda: BMMSLDA().fit([X[0] * 0], y), "no labelled document holds a word"),
        (lambda: BMMSLDA(vote="loud").fit(X, y), "'soft' or 'hard'"),
        (lambda: BMMSLDA(n_rounds=0).fit(X, y), "n_rounds must be above zero"),
    ],
)
def test_bad_input_is_named(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()
