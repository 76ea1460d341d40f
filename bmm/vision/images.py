"""Image files as people have them, turned into one small upright JPEG and a perceptual print."""

import contextlib
import io
import warnings
from dataclasses import dataclass

from PIL import Image, ImageOps, UnidentifiedImageError

MAX_IMAGE_BYTES = 64 * 2**20
MAX_IMAGE_PIXELS = 80_000_000
MAX_WEBP_PIXELS = 40_000_000  # Its decoder holds four copies of the picture.
MAX_IMAGE_SIDE = 65_500  # JPEG's own limit. Each row of a decoded image has a cost, however narrow it is.
WORKING_SIDE = 640

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
_JPEG_QUALITY = 85
_PRINT_SIDE = 32
_PRINT_FREQUENCIES = 8
_MIN_PRINT_DETAIL = 0.5  # Median strength of the frequencies, in grey levels, below which their signs are noise.


class ImageError(ValueError):
    """The bytes are not an image that can be used. The message says why."""


@dataclass(frozen=True, slots=True)
class WorkingCopy:
    """`data` is an upright RGB JPEG of at most `WORKING_SIDE` pixels a side, with no metadata.

    `print` is a signed 64-bit perceptual hash: rescaling or recompressing a picture changes few of its bits.
    It is None for a picture with too little in it to tell from others, such as a blank or a plain gradient.
    """

    data: bytes
    print: int | None


def working_copy(data: bytes) -> WorkingCopy:
    """The copy that is stored and featurized. The same bytes give the same copy. Raises `ImageError`."""
    picture = decode(data, WORKING_SIDE)
    scale = min(1, WORKING_SIDE / max(picture.size))
    width, height = (max(1, round(side * scale)) for side in picture.size)
    picture = picture.resize((width, height), Image.Resampling.HAMMING, reducing_gap=2)
    picture.info.clear()
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    return WorkingCopy(jpeg.getvalue(), _perceptual_print(picture))


def decode(data: bytes, side: int) -> Image.Image:
    """The upright RGB picture in a file (an animation's first frame), with transparency laid on white.

    A JPEG is decoded at a half, quarter or eighth of its size if its longer side then still has `side` pixels.
    Raises `ImageError`, and does so before decoding if the file is past a limit.
    """
    picture = _open(data)
    longer = max(picture.size)
    try:
        picture.draft(None, (max(1, picture.width * side // longer), max(1, picture.height * side // longer)))
        picture.load()
        _turn_upright(picture)
        return _as_rgb(picture)
    except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise ImageError(f"the image is damaged: {error}") from error


def _open(data: bytes) -> Image.Image:
    """Read the header alone, and check it against the limits."""
    if len(data) > MAX_IMAGE_BYTES:
        raise ImageError(f"the image is larger than the limit of {MAX_IMAGE_BYTES // 2**20} MB")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):  # Ours is stricter.
            picture = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise _too_many_pixels(MAX_IMAGE_PIXELS) from error
    except UnidentifiedImageError as error:
        raise ImageError("the file is not a JPEG, PNG, WebP or GIF image") from error
    except (OSError, ValueError) as error:
        raise ImageError(f"the image is damaged: {error}") from error
    limit = MAX_WEBP_PIXELS if picture.format == "WEBP" else MAX_IMAGE_PIXELS
    if picture.width * picture.height > limit:
        raise _too_many_pixels(limit)
    if max(picture.size) > MAX_IMAGE_SIDE:
        raise ImageError(f"a side of the image is longer than the limit of {MAX_IMAGE_SIDE:,} pixels")
    return picture


def _too_many_pixels(limit: int) -> ImageError:
    return ImageError(f"the image has more than the limit of {limit // 10**6} million pixels")


def _turn_upright(picture: Image.Image) -> None:
    # Pillow raises many kinds of error on broken EXIF, and the picture is still good without it.
    with contextlib.suppress(Exception):
        ImageOps.exif_transpose(picture, in_place=True)


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode == "I;16":  # A plain conversion would clip nearly every value to white.
        picture = picture.point(lambda level: level / 257)
    elif picture.has_transparency_data:
        layer = picture if picture.mode == "RGBA" else picture.convert("RGBA")
        picture = Image.new("RGB", picture.size, "white")
        picture.paste(layer, mask=layer)
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _perceptual_print(picture: Image.Image) -> int | None:
    """One bit for each of 8 × 8 low cosine frequencies: whether it is above their median."""
    import numpy as np  # Here, so that commands which only need the limits start quickly.

    grey = picture.convert("L").resize((_PRINT_SIDE, _PRINT_SIDE), Image.Resampling.HAMMING, reducing_gap=4)
    # Frequency 0 is left out on both axes: bars added along an edge would swamp it.
    angles = np.outer(np.arange(1, _PRINT_FREQUENCIES + 1), np.arange(_PRINT_SIDE) + 0.5) * np.pi / _PRINT_SIDE
    cosines = np.cos(angles) * np.sqrt(2 / _PRINT_SIDE)
    frequencies = cosines @ np.asarray(grey) @ cosines.T
    if np.median(np.abs(frequencies)) < _MIN_PRINT_DETAIL:
        return None
    return int.from_bytes(np.packbits(frequencies > np.median(frequencies)).tobytes(), signed=True)
