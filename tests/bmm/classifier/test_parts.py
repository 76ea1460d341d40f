import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize

from bmm.classifier import pool as pools
from bmm.classifier.blend import Blend, HeldOut, Scores, log_probabilities
from bmm.classifier.corpus import MAX_WORDS, Corpus, weighted_words
from bmm.classifier.margins import fit_margins
from bmm.classifier.ngrams import choose_features, word_features
from bmm.classifier.pool import Pool
from bmm.classifier.timeline import find_bursts
from bmm.definitions import Definition
from bmm.posts import Post


def test_margins_match_a_general_solver():
    rng = np.random.default_rng(0)
    rows, features = (sparse.random_array(shape, density=0.3, format="csr", rng=rng) for shape in [(40, 15), (15, 9)])
    sample_weight = rng.choice([-1, -0.3, 0, 2], (40, 18))  # more events than one pass holds
    found = fit_margins(rows, features, sample_weight, -1.5, 300, rng)
    inputs = (rows @ features).toarray()

    def loss(weights, pull):
        return weights @ weights / 2 + np.abs(pull) @ np.maximum(0, 1 - np.sign(pull) * (inputs @ weights - 1.5)) ** 2

    for event in 0, 15, 17:
        assert found[:, event] == pytest.approx(minimize(loss, np.zeros(9), sample_weight[:, event]).x, abs=2e-3)


def test_words_share_exactly_their_common_ngrams():
    words = ["flood", "yycflood", "fire", "地震", "余震"]
    features = word_features(words, choose_features(Corpus.of([dict.fromkeys(words, 1)])))
    shared = ((features > 0).astype(int) @ (features > 0).T.astype(int)).toarray()
    assert shared[0, 1] == len(["flo", "loo", "ood", "od ", "floo", "lood", "ood ", "flood", "lood "])
    assert (shared[0, 2], shared[3, 4]) == (0, 1)
    assert features.power(2).sum(axis=1) == pytest.approx([2] * 5)


def test_unknown_features_are_dropped():
    known = choose_features(Corpus.of([{"flood": 1}]))
    assert np.diff(word_features(["zebra", "flood"], known).indptr).tolist() == [0, len(known)]


@pytest.mark.parametrize("title", ["IMG_0520", "DSC01234.JPG", "P1010101", "IMG_20130621_101500", "Untitled"])
def test_a_file_name_is_no_text(title):
    assert not weighted_words(Post(title=title))


def test_a_name_with_digits_is_text_and_a_huge_text_is_cut():
    assert "mh370" in weighted_words(Post(title="MH370"))
    assert len(weighted_words(Post(description=" ".join(map(str, range(10_000)))))) == MAX_WORDS


def test_a_burst_is_a_words_excess_share_of_the_stream():
    sizes = np.array([100.0, 100, 1000, 100])
    uses = sparse.csr_array(np.array([[5, 0], [5, 0], [50, 0], [5, 30]]))
    bursts = find_bursts(uses, sizes)
    assert bursts.strength[0] == 0
    assert (bursts.first[1], bursts.end[1]) == (3, 4)
    assert bursts.strength[1] == pytest.approx(30 * np.log(13))


def test_the_pool_is_bounded_and_keeps_a_persons_labels(monkeypatch):
    monkeypatch.setattr(pools, "MAX_LABELLED", 30)
    monkeypatch.setattr(pools, "MAX_UNLABELLED", 5)
    posts = [Post(title="flood")] * 503 + [Post(title="cat")] * 50
    labels, weak = ["none"] + ["a"] * 502 + [None] * 50, [False] * 3 + [True] * 550
    definitions = {"a": Definition.of("flood"), "b": Definition.of("comet")}
    pool = Pool.gather(
        posts, labels, weak, None, definitions, lambda posts: [None] * len(posts), np.random.default_rng(0)
    )
    assert pool.events == ["a"]
    assert pool.codes[pool.strong].tolist() == [pool.none, 0, 0]
    assert len(pool.codes) == 35


def test_the_blend_recovers_the_mix_that_made_the_labels(monkeypatch):
    monkeypatch.setattr("bmm.classifier.blend.DRIFT", {})
    monkeypatch.setattr("bmm.classifier.blend.OUTLIERS", 1e-9)
    rng, mix = np.random.default_rng(0), {"direct": 3, "topics": 1.2, "intercept": 0.1}
    terms = {
        "direct": rng.normal(-1, 1, (6000, 3)),
        "topics": rng.random((6000, 3)),
        "pictures": rng.normal(size=(6000, 3)),
    }
    scores = Scores(terms, np.ones(6000, bool), np.ones((6000, 3), bool))
    labels = rng.multinomial(1, np.exp(log_probabilities(scores.logits(mix)))).argmax(axis=1)
    blend = Blend.fit(HeldOut(scores, labels, np.zeros(6000, bool)), True)
    assert {name: blend.text[name] for name in mix} == pytest.approx(mix, abs=0.2)
    assert blend.both == blend.text
