import io
import itertools
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageFile

from bmm.vision.images import MAX_IMAGE_BYTES, ImageError, decode, working_copy
from tests.support.pictures import encoded, scene

PICTURE = scene(0)
FORMATS = ["JPEG", "PNG", "WEBP", "GIF"]


def copy_of(data):
    return Image.open(io.BytesIO(working_copy(data).data))


def difference(one, other):
    return np.abs(np.asarray(one.convert("RGB"), int) - np.asarray(other.convert("RGB"), int)).mean()


def bits_apart(one, other):
    return ((one ^ other) % 2**64).bit_count()


def png_claiming(width, height):
    data = encoded(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *(("JPEG", mode) for mode in ("RGB", "L", "CMYK")),
        *(("PNG", mode) for mode in ("RGB", "RGBA", "L", "LA", "P", "1")),
        *(("WEBP", mode) for mode in ("RGB", "RGBA")),
        ("GIF", "P"),
    ],
)
def test_every_format_and_mode_gives_the_same_picture_as_a_jpeg(format, mode):
    picture = PICTURE.convert(mode, dither=Image.Dither.NONE)
    copy = copy_of(encoded(picture, format))
    assert (copy.format, copy.mode) == ("JPEG", "RGB")
    assert difference(copy, picture) < 7


def test_sixteen_bits_are_scaled_and_not_clipped():
    grey = PICTURE.convert("L")
    assert difference(copy_of(encoded(Image.fromarray(np.asarray(grey, np.uint16) * 257), "PNG")), grey) < 2


@pytest.mark.parametrize("format", ["PNG", "WEBP", "GIF"])
def test_transparency_is_laid_on_white(format):
    assert copy_of(encoded(Image.new("RGBA", (20, 20)), format)).getpixel((5, 5)) == (255, 255, 255)


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "MPO"])
def test_an_animation_gives_its_first_frame(format):
    assert difference(copy_of(encoded(PICTURE, format, save_all=True, append_images=[scene(1)])), PICTURE) < 7


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_the_copy_is_upright_and_has_no_metadata(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "secret"
    secrets = {"exif": exif, "comment": b"secret", "xmp": b"<secret/>", "icc_profile": b"secret"}
    data = encoded(PICTURE.transpose(Image.Transpose.ROTATE_90), format, **secrets)
    assert b"secret" in data
    assert b"secret" not in working_copy(data).data
    assert difference(copy_of(data), PICTURE) < 7


@pytest.mark.filterwarnings("ignore:.*EXIF")
def test_broken_exif_does_not_cost_the_picture():
    assert difference(copy_of(encoded(PICTURE, "PNG", exif=b"Exif\0\0nonsense")), PICTURE) < 7


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("size", "expected"), [((1, 1), (1, 1)), ((1, 3000), (1, 640)), ((3000, 1), (640, 1)), ((1280, 640), (640, 320))]
)
def test_the_copy_fits_640_pixels_and_is_never_enlarged(format, size, expected):
    assert copy_of(encoded(Image.new("RGB", size, "teal"), format)).size == expected


def test_a_large_jpeg_is_never_decoded_in_full():
    assert decode(encoded(Image.new("L", (4000, 3000))), 640).size == (1000, 750)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("size", "cause"),
    [
        ((9000, 9000), "80 million pixels"),
        ((12000, 12000), "80 million pixels"),
        ((60000, 60000), "80 million pixels"),
        ((1, 70_000_000), "65,500 pixels"),
    ],
)
def test_too_many_pixels_are_refused_before_decoding(size, cause, monkeypatch):
    data = png_claiming(*size)
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("the image was decoded"))
    with pytest.raises(ImageError, match=cause):
        working_copy(data)


def test_webp_has_a_lower_limit():
    data = bytearray(encoded(Image.new("RGB", (1, 1)), "WEBP", lossless=True))
    data[21:25] = struct.pack("<I", (7000 - 1) | (7000 - 1) << 14)  # Width and height, in 14 bits each.
    with pytest.raises(ImageError, match="40 million pixels"):
        working_copy(bytes(data))


def test_other_refusals_name_their_cause():
    jpeg = encoded(PICTURE)
    for data, cause in [
        (b"", "not a JPEG"),
        (b"<html>Not found</html>", "not a JPEG"),
        (encoded(PICTURE, "TIFF"), "not a JPEG"),
        (jpeg[: len(jpeg) // 2], "damaged"),
        (jpeg + bytes(MAX_IMAGE_BYTES), "64 MB"),
    ]:
        with pytest.raises(ImageError, match=cause):
            working_copy(data)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=300)
@given(st.sampled_from(FORMATS), st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), max_size=4))
def test_a_damaged_file_gives_a_copy_or_an_image_error(format, changes):
    data = bytearray(encoded(PICTURE.resize((40, 30)), format))
    for position, value in changes:
        data[position % len(data)] = value
    try:
        copy = working_copy(bytes(data))
    except ImageError:
        assert changes
    else:
        assert copy == working_copy(bytes(data))


def test_prints_survive_rescaling_and_recompression_and_tell_pictures_apart():
    prints = [working_copy(encoded(scene(seed, (800, 600)), quality=95)).print for seed in range(12)]
    reposts = [working_copy(encoded(scene(seed), "WEBP", quality=30)).print for seed in range(12)]
    assert max(map(bits_apart, prints, reposts)) <= 6
    assert min(itertools.starmap(bits_apart, itertools.combinations(prints, 2))) > 12
    assert -(2**63) <= min(prints) < 0 < max(prints) < 2**63


@pytest.mark.parametrize(
    "picture", [Image.new("RGB", (300, 200), "white"), Image.new("RGB", (1, 1)), Image.linear_gradient("L")]
)
def test_an_empty_picture_has_no_print(picture):
    assert working_copy(encoded(picture)).print is None


def test_importing_images_and_features_loads_nothing_heavy():
    code = "import sys, bmm.vision.images, bmm.vision.features; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"PIL", "cv2", "numba", "scipy", "skimage"} == {"PIL"}
