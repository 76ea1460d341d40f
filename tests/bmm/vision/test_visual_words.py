"""Each compiled step of the visual words, against the library or the plain formula that it stands in for."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax
from skimage import data as samples
from skimage.segmentation import slic

from bmm.vision import coding, sift
from bmm.vision.coding import Dictionary
from bmm.vision.slic import COMPACTNESS, N_PATCHES, N_STEPS, slic_patches

PHOTO = cv2.resize(samples.coffee(), (128, 96), interpolation=cv2.INTER_AREA)


def sparse_points(random, n_points, n_dimensions):
    shape = (n_points, n_dimensions)
    return random.random(shape, np.float32) * (random.random(shape) < 0.6)


def test_patches_agree_with_scikit_image():
    theirs = slic(PHOTO, N_PATCHES, COMPACTNESS, N_STEPS, enforce_connectivity=False, start_label=0)
    ours = slic_patches(cv2.cvtColor(PHOTO, cv2.COLOR_RGB2Lab))
    assert np.mean(ours == theirs) > 0.85


def test_patches_follow_a_strong_edge():
    rows, columns = np.mgrid[:96, :128]
    red = columns > rows + 11
    rgb = np.where(red[..., None], [255, 0, 0], [0, 0, 255]).astype(np.uint8)
    patches = slic_patches(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab))
    strays = np.minimum(*(np.bincount(patches[side], minlength=N_PATCHES) for side in (red, ~red))).sum()
    assert strays < 30  # A plain grid has 456.


def test_descriptors_agree_with_opencv(monkeypatch):
    monkeypatch.setattr(sift, "BLUR", np.sqrt(1.6**2 - 0.5**2))  # OpenCV's own, for a picture of full size.
    grey = cv2.cvtColor(PHOTO, cv2.COLOR_RGB2GRAY)
    rows, columns = (sift.at_points(axis).tolist() for axis in np.mgrid[:96, :128])
    points = [cv2.KeyPoint(x, y, sift.CELL / 1.5, 0) for y, x in zip(rows, columns, strict=True)]
    theirs = cv2.SIFT.create().compute(grey, points)[1] / 512
    # OpenCV counts orientations the other way round.
    theirs = theirs.reshape(-1, sift.N_ORIENTATIONS)[:, -np.arange(sift.N_ORIENTATIONS)].reshape(theirs.shape)
    ours = sift.dense_sift(sift.gradient_cells(grey))
    cosines = (ours * theirs).sum(axis=1)
    assert np.median(cosines) > 0.995
    assert cosines.min() > 0.9


def test_a_flat_picture_has_only_zero_descriptors():
    assert not sift.dense_sift(sift.gradient_cells(np.full((32, 32), 90, np.uint8))).any()


@given(st.integers(0, 40), st.integers(1, 19), st.integers(1, 70), st.integers(0, 1000))
def test_hard_assignment_finds_the_nearest_centre(n_points, n_dimensions, n_centres, seed):
    random = np.random.default_rng(seed)
    points, centres = sparse_points(random, n_points, n_dimensions), sparse_points(random, n_centres, n_dimensions)
    distances = cdist(points, centres, "sqeuclidean")
    found = distances[np.arange(n_points), Dictionary(centres.T).nearest(points)]
    assert found == pytest.approx(distances.min(axis=1), abs=1e-5)


@given(st.integers(1, 40), st.integers(1, 30), st.integers(0, 1000))
def test_pooled_codes_follow_the_formula(n_points, n_centres, seed):
    random = np.random.default_rng(seed)
    points, centres = sparse_points(random, n_points, 21) / 2, sparse_points(random, n_centres, 21) / 2
    patches = random.integers(9, size=n_points, dtype=np.int32)
    distances = cdist(points, centres, "sqeuclidean")
    near = distances.argsort().argsort() < coding.N_NEIGHBOURS
    codes = softmax(np.where(near, -coding.SHARPNESS * distances, -np.inf), axis=1)
    pooled = np.array([codes[patches == patch].max(axis=0) for patch in np.unique(patches)])
    expected = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
    assert Dictionary(centres.T).pooled_codes(points, patches) == pytest.approx(expected, abs=1e-4)


def test_k_means_finds_the_means_of_two_clouds():
    random = np.random.default_rng(0)
    clouds = [random.random((100, 3), np.float32) + shift for shift in (0, 5)]
    centres = Dictionary.learn(np.vstack(clouds), 2, random).columns.T
    assert np.sort(centres, axis=0) == pytest.approx(np.mean(clouds, axis=1), abs=1e-4)


def test_k_means_makes_no_two_centres_alike():
    points = np.tile(np.eye(3, dtype=np.float32), (20, 1))
    assert len(Dictionary.learn(points, 30, np.random.default_rng(0))) == 3
