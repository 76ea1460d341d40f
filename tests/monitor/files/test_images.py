import io
import json
import os
from datetime import datetime

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from monitor.documents.document import Document
from monitor.errors import UserError
from tests.support.files import ids, read_all, read_content


def save(path, size=(40, 30), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, "teal").save(path, **options)


def read_images(folder, *images):
    content = "\n".join(json.dumps({"id": number, "image": image}) for number, image in enumerate(images))
    rows, faults = read_content(folder, content, "posts.jsonl")
    assert not faults
    return rows


def test_each_row_gets_its_own_image_in_order(tmp_path):
    for width in range(1, 100):
        save(tmp_path / "images" / f"{width}.png", (width, 5))
    rows = read_images(tmp_path, *(f"images\\{width}.png" if width % 3 else None for width in range(1, 100)))
    widths = [row.image and Image.open(io.BytesIO(row.image.data)).width for row in rows]
    assert widths == [width if width % 3 else None for width in range(1, 100)]


def test_an_image_cannot_leave_the_files_folder(tmp_path):
    inside, private = tmp_path / "in", tmp_path / "inner" / "private.jpg"
    save(private)
    save(inside / "own.jpg")
    (inside / "link.jpg").symlink_to(private)
    (inside / "door").symlink_to(private.parent)
    (inside / "alias.jpg").symlink_to("own.jpg")
    *outside, alias = read_images(
        inside,
        "../inner/private.jpg",
        "..\\inner\\private.jpg",
        str(private),
        "link.jpg",
        "door/private.jpg",
        "alias.jpg",
    )
    assert all(row.image is None and "outside" in row.image_error for row in outside)
    assert alias.image


def test_an_unusable_image_leaves_the_row_with_a_reason(tmp_path):
    (tmp_path / "text.jpg").write_text("no picture")
    (tmp_path / "loop.jpg").symlink_to("loop.jpg")
    os.mkfifo(tmp_path / "pipe.jpg")
    rows = read_images(tmp_path, "gone.jpg", "text.jpg", "loop.jpg", "pipe.jpg", ".", "a\x00b", "x" * 5000, "\ud800")
    assert len(rows) == 8 and all(row.image is None and row.image_error.isprintable() for row in rows)


def test_a_web_address_as_image_is_its_url(tmp_path):
    [row] = read_images(tmp_path, "https://example.org/a.jpg")
    assert (row.document.image_url, row.image_error) == ("https://example.org/a.jpg", None)


@pytest.mark.parametrize("suffix", ["JPG", "png", "webp"])
def test_a_photos_time_position_and_words_come_from_its_exif(tmp_path, suffix):
    exif = Image.Exif()
    exif[Base.ImageDescription] = "Praça".encode()
    exif[Base.XPKeywords] = "old town;flood\0".encode("utf-16-le")
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2013:04:15 14:49:00"}
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "S",
        GPS.GPSLatitude: (22, 30, 0),
        GPS.GPSLongitudeRef: "W",
        GPS.GPSLongitude: (43, 0, 36),
    }
    save(tmp_path / "trip" / f"IMG_1.{suffix}", exif=exif)
    [row], _ = read_all(tmp_path / "trip")
    assert row.image and row.document == Document(
        id=f"trip/IMG_1.{suffix}",
        title="IMG_1",
        description="Praça",
        tags=("old town", "flood"),
        taken_at=datetime(2013, 4, 15, 14, 49),
        latitude=-22.5,
        longitude=-43.01,
    )
    assert read_all(tmp_path / "trip" / f"IMG_1.{suffix}")[0] == [row]


def test_sub_folders_are_labels_only_on_request(tmp_path):
    trip = tmp_path / "trip"
    for name in ["Boston /day 1/a.jpg", "None/a.gif", "loose.jpg", ".cache/a.jpg"]:
        save(trip / name)
    (trip / "notes.txt").touch()
    (trip / "phone.heic").touch()
    rows, [fault] = read_all(trip, folder_labels=True)
    assert ids(rows) == ["trip/Boston /day 1/a.jpg", "trip/None/a.gif", "trip/loose.jpg"]
    assert [row.label for row in rows] == ["boston", "none", None]
    assert "convert" in fault.cause
    assert [row.label for row in read_all(trip)[0]] == [None] * 3


def test_links_in_a_folder_do_not_lead_out_of_it(tmp_path):
    exif = Image.Exif()
    exif[Base.ImageDescription] = "private"
    save(tmp_path / "private.jpg", exif=exif)
    (tmp_path / "trip").mkdir()
    (tmp_path / "trip" / "link.jpg").symlink_to(tmp_path / "private.jpg")
    (tmp_path / "trip" / "up").symlink_to(tmp_path)
    [row], [fault] = read_all(tmp_path / "trip")
    assert (row.image, row.document.description) == (None, "") and "not followed" in fault.cause


def test_a_folder_without_photos_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds no"):
        read_all(tmp_path)
