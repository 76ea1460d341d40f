"""The unit that the library reads: a photo or a post, with whatever is known about it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bmm.vision.features import ImageFeatures

NONE = "none"
"""The label of a post that belongs to no tracked event."""
EARTH_RADIUS_KM = 6371.0


@dataclass(slots=True)
class Post:
    """Every field is optional. Times are Unix seconds; `description` may hold HTML.

    `image` is an encoded image file, or the features that an `ImageFeaturizer` made from one.
    `image_print` is its perceptual hash, by which reposts are found. `received_at` is when the post reached you.
    """

    title: str = ""
    description: str = ""
    tags: Sequence[str] = ()
    image: bytes | ImageFeatures | None = None
    image_print: int | None = None
    owner: str | None = None
    taken_at: float | None = None
    uploaded_at: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    received_at: float | None = None
