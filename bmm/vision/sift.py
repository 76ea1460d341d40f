"""Dense upright SIFT. The grid's step is one cell, so neighbouring descriptors share their cells' histograms.

OpenCV's filters make those histograms once per picture, where its `SIFT.compute` would make them for every point.
"""

import cv2
import numpy as np

from bmm.kernels.compiling import kernel

CELL = 4
"""Pixels along the side of a cell, and between two points of the grid."""
CELLS_ACROSS = 4
N_ORIENTATIONS = 8
DESCRIPTOR_SIZE = CELLS_ACROSS**2 * N_ORIENTATIONS
BLUR = 0.8

_CLIP = np.float32(0.2)  # Lowe's cap on one entry, which keeps a single strong edge from ruling a descriptor.
_MIN_CONTRAST = 1.0  # A fainter descriptor is compression noise, and is left at zero.
_TENT = (1 - np.abs(np.arange(1 - CELL, CELL)) / CELL).astype(np.float32) / CELL
_WINDOW = np.exp(-((np.arange(CELLS_ACROSS) - (CELLS_ACROSS - 1) / 2) ** 2) / (CELLS_ACROSS**2 / 2)).astype(np.float32)


def gradient_cells(grey: np.ndarray) -> np.ndarray:
    """Mean gradient strength by cell and orientation, (height / CELL, width / CELL, N_ORIENTATIONS)."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), BLUR)
    rightward, downward = cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1)
    pooled = cv2.sepFilter2D(_split_by_orientation(*cv2.cartToPolar(rightward, downward)), -1, _TENT, _TENT)
    return np.ascontiguousarray(pooled[CELL // 2 :: CELL, CELL // 2 :: CELL])


def at_points(pixels: np.ndarray) -> np.ndarray:
    """The values of a (height, width) array at the centres of the descriptors, in their order."""
    margin = CELL * CELLS_ACROSS // 2
    return pixels[margin : 1 - margin : CELL, margin : 1 - margin : CELL].flatten()


@kernel
def dense_sift(cells: np.ndarray) -> np.ndarray:
    """A unit descriptor for each block of 4 × 4 cells, row by row: (points, DESCRIPTOR_SIZE). A flat one is zero."""
    n_rows, n_columns = cells.shape[0] - CELLS_ACROSS + 1, cells.shape[1] - CELLS_ACROSS + 1
    descriptors = np.empty((n_rows * n_columns, DESCRIPTOR_SIZE), np.float32)
    for point in range(len(descriptors)):
        top, left = divmod(point, n_columns)
        descriptor = descriptors[point]
        for row in range(CELLS_ACROSS):
            for column in range(CELLS_ACROSS):
                start, weight = (row * CELLS_ACROSS + column) * N_ORIENTATIONS, _WINDOW[row] * _WINDOW[column]
                for orientation in range(N_ORIENTATIONS):
                    descriptor[start + orientation] = weight * cells[top + row, left + column, orientation]
        _normalize(descriptor)
    return descriptors


@kernel
def _split_by_orientation(strength: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Share each pixel's gradient between the two nearest orientations."""
    planes = np.zeros((*strength.shape, N_ORIENTATIONS), np.float32)
    for y in range(strength.shape[0]):
        for x in range(strength.shape[1]):
            position = angle[y, x] * np.float32(N_ORIENTATIONS / (2 * np.pi))
            lower = int(position)
            share = strength[y, x] * (position - np.float32(lower))
            planes[y, x, lower % N_ORIENTATIONS] = strength[y, x] - share
            planes[y, x, (lower + 1) % N_ORIENTATIONS] = share
    return planes


@kernel
def _normalize(descriptor: np.ndarray) -> None:
    contrast = _length(descriptor)
    if contrast < _MIN_CONTRAST:
        descriptor[:] = 0
        return
    for i in range(len(descriptor)):
        descriptor[i] = min(descriptor[i], _CLIP * contrast)
    descriptor *= np.float32(1) / _length(descriptor)


@kernel(fastmath=True)
def _length(vector: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return np.sqrt(total)
