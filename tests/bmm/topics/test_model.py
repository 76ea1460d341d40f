import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from benchmarks.scores import nmi
from bmm import MMSLDA
from bmm.model_files import ModelFileError
from bmm.topics.softmax import fit_softmax
from tests.support.counts import planted

X, y = planted(300)
NEW, NEW_LABELS = planted(600, seed=1)


@pytest.fixture(scope="module")
def model():
    return MMSLDA(n_topics=6, modality_weights=[1, 0.5]).fit(X, y)


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


@pytest.mark.parametrize("penalty", [0.01, 1.0, None])
def test_the_m_step_agrees_with_an_independent_solver(penalty):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([0.3] * 8, 400)
    labels = (shares @ rng.normal(scale=4, size=(8, 4)) + rng.gumbel(size=(400, 4))).argmax(axis=1)
    other = LogisticRegression(C=1 / (penalty or 400), fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    expected = other.fit(shares, labels).coef_
    found = fit_softmax(shares, labels, np.zeros((4, 8)), penalty)
    assert np.abs(found - expected).max() < 0.005 * np.abs(expected).max()


def test_inference_agrees_with_plain_numpy(model):
    topics = np.hstack(model.components_).T
    counts = np.hstack([NEW[0].toarray(), 0.5 * NEW[1].toarray()])
    expected = np.zeros((len(counts), 6))
    for _ in range(model.n_inference_steps):
        shares = topics[None] * (expected + model.topic_prior_)[:, None]
        expected = np.einsum("dw,dwk->dk", counts, shares / shares.sum(axis=2, keepdims=True))

    smoothed = expected + model.topic_prior_
    assert model.transform(NEW) == pytest.approx(smoothed / smoothed.sum(axis=1, keepdims=True), abs=1e-5)
    assert model.predict_proba(NEW) == pytest.approx(softmax(expected / 22 @ model.coef_.T, axis=1), abs=1e-4)


def test_it_learns_the_classes_and_their_words(model):
    assert model.score(NEW, NEW_LABELS) > 0.98
    for label, topic in enumerate(model.coef_.argmax(axis=1)):
        assert model.components_[0][topic].reshape(3, 10).sum(axis=1).argmax() == label


def test_either_modality_alone_decides(model):
    nothing = sparse.csr_array((600, 30))
    assert model.score([NEW[0], nothing], NEW_LABELS) > 0.9
    assert model.score([nothing, NEW[1]], NEW_LABELS) > 0.9


def test_a_low_weight_keeps_a_long_useless_modality_from_swamping_the_other():
    train, test = (planted(300, purity=(0.7, 0), lengths=(5, 200), seed=seed) for seed in (0, 1))
    pooled, weighted = (MMSLDA(modality_weights=[1, weight]).fit(*train).score(*test) for weight in (1, 0.01))
    assert weighted > 0.9
    assert weighted > pooled


def test_without_labels_it_finds_the_planted_topics():
    unsupervised = MMSLDA(n_topics=3).fit(X)
    assert nmi(y, unsupervised.transform(X).argmax(axis=1)) > 0.9
    with pytest.raises(ValueError, match="without labels"):
        unsupervised.predict(X)


def test_seed_words_decide_which_topic_is_which():
    seeded = MMSLDA(n_topics=3).fit(X, seed_words=[[20, 21], [0], [10]])
    assert np.mean(np.array([2, 0, 1])[seeded.transform(X).argmax(axis=1)] == y) > 0.95


def test_unlabelled_documents_teach_words_that_no_labelled_one_has():
    train, test = (planted(900, purity=[0.9], lengths=[10], words_per_class=150, seed=seed) for seed in (0, 1))
    alone = MMSLDA(n_topics=3).fit([train[0][0][:9]], train[1][:9])
    helped = MMSLDA(n_topics=3).fit(train[0], [*train[1][:9], *[None] * 891])
    assert helped.score(*test) > max(0.95, alone.score(*test) + 0.1)


def test_a_document_with_no_known_word_gets_equal_probabilities():
    model = MMSLDA().fit([[[3, 0, 0], [0, 3, 0], [0, 0, 0]]], ["a", "b", "b"])
    assert model.predict_proba([[[0, 0, 0], [0, 0, 9]]]).tolist() == [[0.5, 0.5]] * 2


def test_a_result_does_not_depend_on_its_batch(model):
    together = model.predict_proba(NEW)
    for row in (0, 511, 512, 599):
        assert model.predict_proba([matrix[[row]] for matrix in NEW]).tolist() == [together[row].tolist()]
    assert model.transform([matrix[:0] for matrix in NEW]).shape == (0, 6)


def test_a_seed_gives_one_model_whatever_the_threads(model):
    with threadpool_limits(2):
        assert saved(clone(model).fit(X, y)) == saved(model)
    assert not np.array_equal(clone(model).set_params(random_state=1).fit(X, y).coef_, model.coef_)


def test_a_loaded_model_is_the_same_model(model):
    loaded = MMSLDA.load(io.BytesIO(saved(model)))
    assert loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW))


def test_arrays_that_point_outside_the_model_are_refused(model):
    damaged = model.to_arrays()
    damaged["word_topics"] = damaged["word_topics"] + 6
    with pytest.raises(ModelFileError, match="hold no MMSLDA"):
        MMSLDA.from_arrays(damaged)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: MMSLDA().fit([X[0], X[1][:5]], y), "a row per document"),
        (lambda: MMSLDA().fit(X, y[:5]), "5 labels"),
        (lambda: MMSLDA().fit([X[0] / 7], y), "whole word counts"),
        (lambda: MMSLDA().fit([-X[0]], y), "not negative"),
        (lambda: MMSLDA().fit([X[0] * np.nan], y), "finite"),
        (lambda: MMSLDA().fit([X[0] * 0], y), "holds 0"),
        (lambda: MMSLDA().fit([X[0] * 10**9], y), "words in all"),
        (lambda: MMSLDA().fit(X, y, seed_words=[[30]]), "seed_words"),
        (lambda: MMSLDA(n_topics=0).fit(X, y), "n_topics must be above zero"),
        (lambda: MMSLDA(n_topics=5000).fit(X, y), "at most"),
        (lambda: MMSLDA(modality_weights=[1]).fit(X, y), "needs 2 values"),
        (lambda: MMSLDA().set_params(topics=3), "no setting topics"),
        (lambda: MMSLDA().predict(X), "not fitted"),
        (lambda: MMSLDA().fit(X, y).predict(X[:1]), r"vocabularies of \[30, 30\]"),
    ],
)
def test_bad_input_is_named(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


def test_a_fit_that_fails_leaves_the_model_unfitted():
    model = MMSLDA().fit(X, y)
    with pytest.raises(ValueError, match="whole word counts"):
        model.fit([X[0] / 7], y)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X[:1])


@given(
    arrays(int, (6, 7), elements=st.integers(0, 4)).filter(np.any),
    st.lists(st.sampled_from(["a", "b", "c", None]), min_size=5, max_size=5),
    st.sampled_from([0, 0.03, 1]),
)
def test_any_small_corpus_gives_distributions(counts, labels, weight):
    matrices = [counts[:, :4], counts[:, 4:]]
    model = MMSLDA(n_topics=3, n_em_steps=2, n_sweeps=2, modality_weights=[1, weight]).fit(matrices, ["a", *labels])
    for rows in (model.predict_proba(matrices), model.transform(matrices), *model.components_):
        assert rows.min() >= 0
        assert rows.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_slda_check_on_labelme(shared_data):
    train, test = (np.load(shared_data / "labelme" / f"{name}.npz") for name in ("train", "test"))
    model = MMSLDA().fit([train["counts"]], train["labels"])
    assert model.score([test["counts"]], test["labels"]) >= 0.74


def test_scikit_learn_can_search_its_settings():
    search = GridSearchCV(MMSLDA(), {"n_topics": [1, 8]}, cv=2).fit(X[0], y)
    assert search.best_params_ == {"n_topics": 8}
