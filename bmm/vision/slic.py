"""SLIC superpixels (Achanta et al.): k-means on colour and position, each centre searching only near itself.

The seeds and the distance are scikit-image's. Its loop is general and searches four times the area, so this one
is compiled. Stray fragments are not joined to their neighbours: pooling does not need a patch to be connected.
"""

import numpy as np
from skimage.util import regular_grid

from bmm.kernels.compiling import kernel

N_PATCHES = 48
COMPACTNESS = 20.0
N_STEPS = 4

_LAB_UNITS = np.array([100 / 255, 1, 1], np.float32).reshape(3, 1, 1)


def slic_patches(lab: np.ndarray) -> np.ndarray:
    """The patch number of each pixel, (height, width), for a picture in OpenCV's 8-bit CIELAB (height, width, 3)."""
    rows, columns = regular_grid(lab.shape[:2], N_PATCHES)
    seeds = np.mgrid[: lab.shape[0], : lab.shape[1]][:, rows, columns].reshape(2, -1)
    spacing = int(max(rows.step, columns.step))
    # With colour on this scale, SLIC's distance is the Euclidean one.
    planes = np.ascontiguousarray(lab.transpose(2, 0, 1)) * (_LAB_UNITS * spacing / COMPACTNESS)
    centres = np.zeros((seeds.shape[1], 5), np.float32)  # All of one colour, so the first step draws the grid.
    centres[:, :2] = seeds.T
    return _cluster(planes, centres, spacing)


@kernel
def _cluster(planes: np.ndarray, centres: np.ndarray, reach: int) -> np.ndarray:
    """Each centre is (y, x, L, a, b)."""
    patches = np.zeros(planes.shape[1:], np.int32)
    for step in range(N_STEPS):
        if step:
            _move_centres(planes, patches, centres)
        _assign_pixels(planes, centres, reach, patches)
    return patches


@kernel(fastmath=True)
def _assign_pixels(planes: np.ndarray, centres: np.ndarray, reach: int, patches: np.ndarray) -> None:
    height, width = patches.shape
    best = np.full((height, width), np.finfo(np.float32).max, np.float32)
    positions = np.arange(width).astype(np.float32)
    for patch in range(len(centres)):
        centre_y, centre_x, light, green_red, blue_yellow = centres[patch]
        left, right = max(int(centre_x) - reach, 0), min(int(centre_x) + reach, width)
        for y in range(max(int(centre_y) - reach, 0), min(int(centre_y) + reach, height)):
            vertical = (np.float32(y) - centre_y) ** 2
            for x in range(np.uint64(left), np.uint64(right)):  # Unsigned, so that the loop is vectorised.
                distance = vertical + (positions[x] - centre_x) ** 2 + (planes[0, y, x] - light) ** 2
                distance += (planes[1, y, x] - green_red) ** 2 + (planes[2, y, x] - blue_yellow) ** 2
                patches[y, x] = np.int32(patch) if distance < best[y, x] else patches[y, x]
                best[y, x] = min(distance, best[y, x])


@kernel
def _move_centres(planes: np.ndarray, patches: np.ndarray, centres: np.ndarray) -> None:
    sums = np.zeros(centres.shape, np.float32)
    sizes = np.zeros(len(centres), np.int32)
    for y in range(patches.shape[0]):
        for x in range(patches.shape[1]):
            patch = np.uint32(patches[y, x])
            sizes[patch] += 1
            sums[patch, 0] += np.float32(y)
            sums[patch, 1] += np.float32(x)
            for channel in range(3):
                sums[patch, 2 + channel] += planes[channel, y, x]
    for centre in range(len(centres)):
        if sizes[centre]:
            for axis in range(centres.shape[1]):
                centres[centre, axis] = sums[centre, axis] / sizes[centre]
