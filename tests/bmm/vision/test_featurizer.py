import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import LinearSVC

from bmm import model_files
from bmm.vision import featurizer as module
from bmm.vision.features import ImageFeatures
from bmm.vision.featurizer import MAX_FIT_IMAGES, ImageFeaturizer
from bmm.vision.images import ImageError
from tests.support.pictures import encoded, scene

IMAGES = [encoded(scene(seed)) for seed in range(12)]
BLANK = encoded(Image.new("RGB", (64, 64), "white"))


@pytest.fixture(scope="module")
def featurizer():
    return ImageFeaturizer().fit(IMAGES)


def saved(featurizer):
    file = io.BytesIO()
    featurizer.save(file)
    return file.getvalue()


def test_a_seed_gives_one_featurizer_on_any_number_of_cores(featurizer, monkeypatch):
    monkeypatch.setattr(module, "_N_CORES", 1)
    assert saved(ImageFeaturizer().fit(IMAGES)) == saved(featurizer)
    assert ImageFeaturizer(random_state=1).fit(IMAGES).version_ != featurizer.version_


@pytest.mark.parametrize("name", ["dictionary", "codebook", "usual_look"])
def test_the_version_covers_everything_learned(featurizer, name):
    arrays = featurizer.to_arrays()
    assert ImageFeaturizer.from_arrays({**arrays, name: arrays[name] / 2}).version_ != featurizer.version_


def test_features_do_not_depend_on_the_batch(featurizer):
    alone = [featurizer.transform([data])[0] for data in IMAGES]
    assert featurizer.transform([*IMAGES[::-1], b"broken"]) == [*alone[::-1], None]
    assert alone[0] != alone[1]
    assert featurizer.transform([]) == []


def test_a_repost_keeps_its_words_and_embedding(featurizer):
    original, repost, other = featurizer.transform([IMAGES[0], encoded(scene(0, (640, 480)), "PNG"), IMAGES[1]])
    assert np.mean(original.words == repost.words) > 0.6 > 0.2 > np.mean(original.words == other.words)
    assert original.embedding @ repost.embedding > 0.8 > 0.4 > original.embedding @ other.embedding


@given(st.integers(1, 400), st.integers(1, 400))
def test_a_picture_of_any_shape_gives_valid_features(featurizer, width, height):
    (features,) = featurizer.transform([encoded(scene(0, (width, height)))])
    assert set(features.words) <= set(range(featurizer.n_words_))
    assert np.linalg.norm(features.embedding) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("only", [IMAGES[0], BLANK], ids=["photo", "blank"])
def test_one_image_is_enough_to_fit(only):
    photo, blank = ImageFeaturizer().fit([b"broken", only]).transform([IMAGES[0], BLANK])
    assert (len(photo.words), len(blank.words)) == (48, 0)
    assert np.linalg.norm([photo.embedding, blank.embedding], axis=1) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("images", [[], [b"broken"]])
def test_fitting_needs_a_readable_image(images):
    with pytest.raises(ImageError, match="no readable image"):
        ImageFeaturizer().fit(images)


def test_fitting_reads_a_bounded_sample_and_is_then_never_outgrown():
    class Archive:
        reads = 0

        def __len__(self):
            return 1_000_000

        def __getitem__(self, index):
            self.reads += 1
            return IMAGES[0] if self.reads == 1 else b""

    archive = Archive()
    assert not ImageFeaturizer().fit(archive).outgrown(10**9)
    assert archive.reads == MAX_FIT_IMAGES


def test_the_codebook_grows_with_the_images_up_to_its_limit(featurizer, monkeypatch):
    assert ImageFeaturizer().fit(IMAGES[:4]).n_words_ < featurizer.n_words_
    assert [featurizer.outgrown(n) for n in (12, 35, 36)] == [False, False, True]
    monkeypatch.setattr(module, "MAX_WORDS", 20)
    full = ImageFeaturizer().fit(IMAGES)
    assert (full.n_words_, full.outgrown(1000)) == (20, False)


def test_a_saved_featurizer_gives_the_same_features(featurizer, tmp_path):
    featurizer.save(tmp_path / "featurizer")
    loaded = ImageFeaturizer.load(tmp_path / "featurizer")
    assert (loaded.version_, loaded.n_images_) == (featurizer.version_, 12)
    assert loaded.transform(IMAGES) == featurizer.transform(IMAGES)


def test_arrays_that_do_not_fit_are_refused(featurizer, monkeypatch):
    arrays = featurizer.to_arrays()
    for wrong in [{}, *({**arrays, name: arrays[name][:-1]} for name in arrays)]:
        with pytest.raises(model_files.ModelFileError, match="no sound image featurizer"):
            ImageFeaturizer.from_arrays(wrong)
    monkeypatch.setattr(module, "_RECIPE", "next")
    with pytest.raises(model_files.ModelFileError, match="another release"):
        ImageFeaturizer.from_arrays(arrays)


@given(st.lists(st.integers(0, 4999)), st.none() | st.lists(st.floats(-1, 1), min_size=1))
def test_stored_features_equal_fresh_ones(words, embedding):
    features = ImageFeatures(words, embedding)
    stored = ImageFeatures.from_bytes(features.to_bytes())
    assert stored.words.tolist() == words
    assert np.array_equal(stored.embedding, features.embedding)
    with pytest.raises(ValueError, match="stored image features"):
        ImageFeatures.from_bytes(features.to_bytes()[:-1])


def test_embeddings_tell_real_events_apart_without_an_encoder(shared_data):
    rows = [json.loads(line) for line in (shared_data / "photos/train.jsonl").read_bytes().splitlines()]
    images, labels = [(shared_data / "photos" / row["image"]).read_bytes() for row in rows], [r["label"] for r in rows]
    embeddings = [features.embedding for features in ImageFeaturizer().fit(images).transform(images)]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    predicted = cross_val_predict(LinearSVC(class_weight="balanced"), embeddings, labels, cv=folds)
    assert f1_score(labels, predicted, average="macro") > 0.36
