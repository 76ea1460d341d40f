"""The real DINOv2-small, from the hub's cache or downloaded into it."""

import io
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from bmm.vision import encoder
from bmm.vision.encoder import Encoder, EncoderError
from bmm.vision.featurizer import ImageFeaturizer
from tests.support.needs import need
from tests.support.pictures import encoded, scene

NAME = "facebook/dinov2-small"
IMAGES = [encoded(scene(seed)) for seed in range(3)]


@pytest.fixture(scope="module")
def featurizer():
    try:
        Encoder.find(NAME)
    except EncoderError as error:
        need(False, str(error))
    return ImageFeaturizer(NAME).fit(IMAGES)


@pytest.fixture
def folder(featurizer, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    shutil.copy(try_to_load_from_cache(NAME, "config.json"), tmp_path)
    (tmp_path / "model.safetensors").symlink_to(try_to_load_from_cache(NAME, "model.safetensors"))
    return tmp_path


def test_the_graph_gives_what_the_reference_implementation_gives(featurizer):
    rows, columns = np.mgrid[:224, :224]
    pixels = np.dstack([columns, rows, (columns // 28 + rows // 28) % 2 * 255]).astype(np.uint8)
    (features,) = featurizer.transform([encoded(Image.fromarray(pixels), "PNG")])
    # From `Dinov2Model(...).pooler_output` of transformers 5.17 on PyTorch, at unit length.
    expected = [0.0347, 0.0297, 0.0032, -0.0417, -0.0109, -0.0239, -0.0363, 0.0479]
    assert features.embedding[:8] == pytest.approx(expected, abs=2e-4)


def test_embeddings_do_not_depend_on_the_batch(featurizer):
    assert featurizer.transform([*IMAGES, b""]) == [*(featurizer.transform([data])[0] for data in IMAGES), None]


def test_the_version_covers_the_weights_and_not_where_they_are(featurizer, folder):
    from_folder = ImageFeaturizer(str(folder)).fit(IMAGES)
    assert from_folder.transform(IMAGES[:1]) == featurizer.transform(IMAGES[:1])
    assert from_folder.version_ == featurizer.version_ != ImageFeaturizer().fit(IMAGES).version_


def test_changed_weights_are_noticed(folder):
    file = io.BytesIO()
    ImageFeaturizer(str(folder)).fit(IMAGES).save(file)
    assert not ImageFeaturizer.load(file).outgrown(len(IMAGES))
    encoder._load.cache_clear()  # As in a new process.
    weights = folder / "model.safetensors"
    changed = weights.read_bytes()[:-4] + bytes(4)
    weights.unlink()
    weights.write_bytes(changed)
    with pytest.raises(EncoderError, match="have changed"):
        ImageFeaturizer.load(file).transform(IMAGES)
    assert ImageFeaturizer.load(file).outgrown(len(IMAGES))


def test_a_saved_featurizer_works_offline_with_telemetry_off(featurizer, tmp_path):
    featurizer.save(tmp_path / "featurizer")
    code = """
import os, sys
from bmm.vision.featurizer import ImageFeaturizer
featurizer = ImageFeaturizer.load(sys.argv[1])
assert "onnxruntime" not in sys.modules
sys.stdout.buffer.write(featurizer.transform([sys.stdin.buffer.read()])[0].to_bytes())
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    environment = {**os.environ, "HF_HUB_OFFLINE": "1"}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    stored = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "featurizer"], input=IMAGES[0], env=environment
    )
    assert stored == featurizer.transform(IMAGES[:1])[0].to_bytes()


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", "nonsense", "cannot be used"),
        ("config.json", '{"model_type": "resnet"}', "only DINOv2"),
        ("config.json", '{"model_type": "dinov2"}', "lack 'patch_size'"),
    ],
)
def test_an_unusable_folder_is_refused_with_the_cause(folder, file, content, cause):
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(EncoderError, match=cause):
        ImageFeaturizer(str(folder)).fit(IMAGES)


def test_a_mistyped_folder_is_named(featurizer, tmp_path):
    with pytest.raises(EncoderError, match="missing is not a folder"):
        ImageFeaturizer(str(tmp_path / "missing")).fit(IMAGES)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(EncoderError, match=r"bmm-monitor\[vision\]"):
        ImageFeaturizer(NAME).fit(IMAGES)
