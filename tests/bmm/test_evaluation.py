import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from benchmarks.scores import bcubed_f1, nmi, retrieval_f_score
from bmm.evaluation import classification_scores, expected_calibration_error

names = st.sampled_from(["fire", "flood", "storm", "none"])
pairs = st.lists(st.tuples(names, names), max_size=30).map(lambda rows: list(zip(("fire", "fire"), *rows, strict=True)))


@given(pairs)
def test_classification_scores_agree_with_scikit_learn(pair):
    truth, predicted = pair
    events = sorted(set(truth) - {"none"})
    scores = classification_scores(truth, predicted)
    expected = metrics.precision_recall_fscore_support(truth, predicted, labels=events, zero_division=0)
    assert list(scores.per_event) == events
    assert (
        pytest.approx(np.array(expected))
        == np.array([list(vars(each).values()) for each in scores.per_event.values()]).T
    )
    assert scores.macro_f1 == pytest.approx(expected[2].mean())
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))


def test_confusion_is_by_truth_and_then_by_prediction():
    scores = classification_scores(["none", "none", "none"], ["fire", "fire", "none"])
    assert (scores.confusion, scores.macro_f1) == ({"none": {"fire": 2, "none": 1}}, 0)


@given(pairs)
def test_nmi_agrees_with_scikit_learn(pair):
    assert nmi(*pair) == pytest.approx(metrics.normalized_mutual_info_score(*pair), abs=1e-9)


@given(pairs)
def test_bcubed_agrees_with_its_definition_by_pairs(pair):
    same_event, same_cluster = (np.array(each)[:, None] == np.array(each) for each in pair)
    both = (same_event & same_cluster).sum(axis=1)
    precision, recall = (both / same_cluster.sum(axis=1)).mean(), (both / same_event.sum(axis=1)).mean()
    assert bcubed_f1(*pair) == pytest.approx(2 * precision * recall / (precision + recall))


def test_background_documents_are_not_one_cluster():
    assert bcubed_f1("aabb", [0, 0, None, None]) == bcubed_f1("aabb", [0, 0, 1, 2]) == pytest.approx(6 / 7)


def test_calibration_error_follows_a_worked_example():
    # The top bin claims 0.975 and is right half the time; the other claims 0.65 and is always right.
    error = expected_calibration_error([1.0, 0.95, 0.65], [True, False, True])
    assert error == pytest.approx(2 / 3 * 0.475 + 1 / 3 * 0.35)


def test_retrieval_f_score():
    assert retrieval_f_score("abcd", "abx") == pytest.approx(4 / 7)
    assert (retrieval_f_score("a", ""), retrieval_f_score("", "")) == (0, 1)


@pytest.mark.parametrize("score", [classification_scores, expected_calibration_error, bcubed_f1, nmi])
@pytest.mark.parametrize("lists", [([], []), ([1], [1, 1])])
def test_empty_or_unequal_lists_are_refused(score, lists):
    with pytest.raises(ValueError, match="one length"):
        score(*lists)
