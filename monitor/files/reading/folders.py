"""A folder of photos, with what their EXIF says."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from monitor.documents import fields
from monitor.files.reading.images import image_path
from monitor.files.reading.positions import from_compass
from monitor.files.reading.rows import Fault, Record, Unreadable

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif"})

_OTHER_PHOTO_SUFFIXES = frozenset({".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp", ".dng", ".cr2", ".nef", ".arw"})
_EXIF_FORMATS = ("JPEG", "PNG", "WEBP")
_HIDDEN = (".", "__MACOSX", "@eaDir")


def read_folder(folder: Path, with_labels: bool) -> Iterator[Record | Fault]:
    """A record for each photo at any depth, in name order.

    The id starts with the folder's own name, since cameras reuse file names from one folder to the next.
    """
    prefix, empty = Path(folder.resolve().name), True
    for path in _walk(folder):
        if isinstance(path, Fault):
            yield path
        elif path.suffix.lower() in _OTHER_PHOTO_SUFFIXES:
            yield Fault(str(path), f"{path.suffix} photos are not read; convert them to JPEG, PNG, WebP or GIF")
        elif path.suffix.lower() in PHOTO_SUFFIXES:
            name = path.relative_to(folder)
            label = name.parts[0] if with_labels and len(name.parts) > 1 else None
            yield Record(str(path), _values(folder, name) | {"id": (prefix / name).as_posix(), "label": label})
        else:
            continue
        empty = False
    if empty:
        raise Unreadable(str(folder), "the folder holds no JPEG, PNG, WebP or GIF photos")


def read_photo(path: Path) -> Iterator[Record | Fault]:
    """One photo, with the id that reading its folder would give it."""
    if not path.is_file():
        raise Unreadable(str(path), "No such file or directory")
    photo_id = Path(path.parent.resolve().name, path.name).as_posix()
    yield Record(str(path), _values(path.parent, Path(path.name)) | {"id": photo_id})


def _walk(folder: Path) -> Iterator[Path | Fault]:
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith(_HIDDEN))  # noqa: PTH208
    except OSError as error:
        yield Fault(str(folder), f"the folder cannot be read: {error.strerror}")
        return
    for path in map(folder.joinpath, names):
        if not path.is_dir():
            yield path
        elif path.is_symlink():
            yield Fault(str(path), "a link to a folder is not followed; name that folder itself")
        else:
            yield from _walk(path)


def _values(folder: Path, name: Path) -> dict[str, Any]:
    values: dict[str, Any] = {"title": name.stem, "image": name.as_posix()}
    # Pillow raises many kinds of error on broken EXIF. A broken picture is reported when it is decoded.
    with contextlib.suppress(Exception), Image.open(image_path(folder, str(name)), formats=_EXIF_FORMATS) as picture:
        exif = Image.Exif()
        exif.load(picture.info["exif"])  # `getexif` would decode a whole PNG, before its size is checked.
        values |= _words(exif)
        values |= _taken_at(exif.get_ifd(IFD.Exif))
        values |= _position(exif.get_ifd(IFD.GPSInfo))
    return values


def _words(exif: Mapping[int, Any]) -> dict[str, Any]:
    """The caption, and the title and tags that Windows lets people type."""
    title, tags = (bytes(exif.get(tag, b"")).decode("utf-16-le", "replace") for tag in (Base.XPTitle, Base.XPKeywords))
    caption = exif.get(Base.ImageDescription, "")
    with contextlib.suppress(UnicodeError):  # Programs write UTF-8 here, and Pillow reads Latin-1.
        caption = caption.encode("latin-1").decode()
    words = {"title": title, "description": caption, "tags": tags}
    return {field: text for field, value in words.items() if (text := fields.to_text(value).strip())}


def _taken_at(exif: Mapping[int, Any]) -> dict[str, datetime | None]:
    for tag in (Base.DateTimeOriginal, Base.DateTimeDigitized):
        with contextlib.suppress(KeyError, ValueError):
            return {"taken_at": fields.to_time(fields.to_text(exif[tag]).replace(":", "-", 2))}
    return {}


def _position(gps: Mapping[int, Any]) -> dict[str, float]:
    """A camera without a fix writes zeros, or numbers that are no position."""
    if GPS.GPSLatitude not in gps:
        return {}
    latitude = from_compass("latitude", gps[GPS.GPSLatitudeRef], *map(float, gps[GPS.GPSLatitude]))
    longitude = from_compass("longitude", gps[GPS.GPSLongitudeRef], *map(float, gps[GPS.GPSLongitude]))
    usable = (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180
    return {"latitude": latitude, "longitude": longitude} if usable else {}
