"""XML lists of photos: saved Flickr replies, and the metadata of MediaEval's Social Event Detection task."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from monitor.documents.fields import quoted
from monitor.documents.json_rows import MAX_NESTING, MAX_ROW_BYTES, NESTED_TOO_DEEPLY, ROW_TOO_LARGE
from monitor.files.reading import replies
from monitor.files.reading.columns import Columns
from monitor.files.reading.rows import Fault, Record, Unreadable
from monitor.files.reading.text import CHUNK, Text, is_undecoded

_LISTS = ("photos", "photoset")
_ROOTS = ("rsp", "photo", *_LISTS)


def read_xml(text: Text, columns: Columns) -> Iterator[Record | Fault]:
    """One record for each `<photo>`. Entities are never expanded or fetched."""
    photos = _Photos(text)
    for where, photo in photos:
        if photos.root == "rsp" or replies.is_from_flickr(photo):
            yield replies.photo_record(photo, where, photos.album_owner)
            continue
        try:
            yield Record(where, columns.select(_flatten_sed(photo)))
        except ValueError as error:
            yield Fault(where, str(error))
    if not photos.listed:
        raise Unreadable(text.name, "the XML holds no photos")


def _flatten_sed(photo: dict[str, Any]) -> dict[str, Any]:
    location, tags = photo.pop("location", None), photo.pop("tags", None)
    values = {key: value["_content"] if isinstance(value, dict) else value for key, value in photo.items()}
    if isinstance(location, dict):
        values |= {key: location.get(key) for key in ("latitude", "longitude")}
    if isinstance(tags, dict):
        tags = [tag["_content"] for tag in tags.get("tag", ())] or tags["_content"]
    return {"owner": values.get("username"), "tags": tags} | values


class _Photos:
    """The parser's target. It builds each photo in the shape of Flickr's JSON, and keeps nothing else."""

    def __init__(self, text: Text) -> None:
        self.root: str | None = None
        self.album_owner: str | None = None
        self.listed = False
        self._text = text
        self._parser = DefusedXMLParser(target=self)
        self._depth = self._start_line = self._since_photo = 0
        self._open: list[tuple[dict[str, Any], list[str]]] = []
        self._done: list[tuple[str, dict[str, Any]]] = []

    def __iter__(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for piece in self._pieces():
            try:
                self._feed(piece)
            finally:  # The photos before a flaw are good.
                yield from self._done
                self._done.clear()

    def _pieces(self) -> Iterator[str]:
        """Small pieces, so that the row limit is noticed in time, and then an empty one."""
        while chunk := self._text.chunk():
            yield from (chunk[start : start + CHUNK] for start in range(0, len(chunk), CHUNK))
        yield ""

    def _feed(self, piece: str) -> None:
        if is_undecoded(piece):
            raise Unreadable(self._text.name, self._text.not_decodable)
        if self._since_photo > MAX_ROW_BYTES + CHUNK:
            raise self._unreadable(ROW_TOO_LARGE)
        self._since_photo += len(piece)
        try:
            self._parser.feed(piece) if piece else self._parser.close()
        except ParseError as error:
            raise Unreadable(self._text.name, f"not valid XML: {error}") from None
        except DefusedXmlException:
            raise self._unreadable("XML that declares entities is not read") from None

    def _unreadable(self, cause: str) -> Unreadable:
        return Unreadable(self._text.where(self._parser.parser.CurrentLineNumber), cause)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.root = self.root or tag
        self._depth += 1
        if self.root not in _ROOTS:
            raise self._unreadable(f"XML that starts with {quoted(tag)} is neither a Flickr reply nor MediaEval SED")
        if self._depth > MAX_NESTING:
            raise self._unreadable(NESTED_TOO_DEEPLY)
        if self._open or tag == "photo":
            if not self._open:
                self._start_line, self.listed = self._parser.parser.CurrentLineNumber, True
            self._open.append((dict(attributes), []))
        elif tag in _LISTS:
            self.album_owner, self.listed = attributes.get("owner"), True
        elif tag == "err":
            raise self._unreadable(replies.refusal(attributes.get("code"), attributes.get("msg")))

    def data(self, piece: str) -> None:
        if self._open:
            self._open[-1][1].append(piece)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if not self._open:
            return
        element, pieces = self._open.pop()
        if not self._open:
            self._done.append((self._text.where(self._start_line), element))
            self._since_photo = 0
            return
        element["_content"] = "".join(pieces).strip()
        parent, parent_pieces = self._open[-1]
        if len(self._open) > 1:  # Markup inside a description is part of its text.
            parent_pieces.extend(pieces)
        if tag != "tag":
            parent[tag] = element
        elif isinstance(parent.get(tag), list):
            parent[tag].append(element)
        else:
            parent[tag] = [element]
