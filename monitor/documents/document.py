"""The document: one photo or post, as it travels from a source through Kafka to the store."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bmm.posts import Post
from monitor.documents import fields
from monitor.documents.fields import quoted
from monitor.documents.json_rows import MAX_ROW_BYTES, ROW_TOO_LARGE, decode_json

DEFAULT_SOURCE = "import"

Key = tuple[str, str]
"""A document's public name: (source, id)."""


class InvalidDocument(ValueError):
    """A record that cannot be a document. The message is the cause, on one line."""


class Document(BaseModel):
    """A photo or a post. It is identified by `source` and `id`; keys that are not listed here are ignored."""

    model_config = ConfigDict(frozen=True)

    source: fields.Source = Field(default=DEFAULT_SOURCE, description="Where it came from, such as flickr.")
    id: fields.Name = Field(description="Unique within the source.")
    title: fields.Line = ""
    description: fields.Text = Field(default="", description="May hold HTML.")
    tags: fields.Tags = ()
    owner: fields.OptionalName = None
    taken_at: fields.LocalTime = Field(default=None, description="Local time at the camera; a zone is dropped.")
    uploaded_at: fields.UtcTime = Field(default=None, description="UTC unless a zone is given.")
    latitude: fields.Latitude = None
    longitude: fields.Longitude = None
    image_url: fields.OptionalLine = None
    page_url: fields.OptionalLine = None
    license: fields.OptionalLine = None
    updated_at: fields.UtcTime = Field(default=None, description="When this content was written; an older one loses.")
    image_hash: fields.Sha256 | None = Field(default=None, description="SHA-256 of a stored working copy.")

    @model_validator(mode="after")
    def _check_position(self) -> Document:
        if (self.latitude is None) != (self.longitude is None):
            lacking = "latitude" if self.latitude is None else "longitude"
            raise ValueError(f"{lacking} is missing; give both latitude and longitude, or neither")
        return self

    def encode(self) -> bytes:
        """The JSON that `decode_document` reads back. Equal documents give equal bytes."""
        return self.__pydantic_serializer__.to_json(self, exclude_none=True)


def as_post(document: Any, image_print: int | None = None) -> Post:
    """A `Document` or a stored one as the library reads it, without the image. The camera's clock is taken as UTC."""
    return Post(
        title=document.title,
        description=document.description,
        tags=document.tags,
        image_print=image_print,
        owner=document.owner,
        taken_at=document.taken_at and document.taken_at.replace(tzinfo=UTC).timestamp(),
        uploaded_at=document.uploaded_at and document.uploaded_at.timestamp(),
        latitude=document.latitude,
        longitude=document.longitude,
    )


def parse_document(record: Mapping[str, Any], source: str = DEFAULT_SOURCE) -> Document:
    """The document in a record; `source` applies if it names none. Raises `InvalidDocument`."""
    if not isinstance(record, Mapping):
        raise InvalidDocument(f"expected an object with an id, not {quoted(record)}")
    try:
        return Document.model_validate(record if record.get("source") else {**record, "source": source})
    except ValidationError as error:
        raise InvalidDocument(_cause(error.errors(include_url=False)[0])) from None


def decode_document(message: bytes | None, sent_at: datetime | None = None) -> Document:
    """The document in a Kafka value or a request body. Raises `InvalidDocument` and nothing else.

    `sent_at` stands in for a missing `updated_at`, so that a message loses to a later one even when it is replayed.
    """
    if not message:
        raise InvalidDocument("the message is empty")
    if len(message) > MAX_ROW_BYTES:
        raise InvalidDocument(ROW_TOO_LARGE)
    try:
        record = decode_json(message.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidDocument("the message is not UTF-8 text") from None
    except ValueError as error:
        raise InvalidDocument(str(error)) from None
    if sent_at and isinstance(record, dict) and not record.get("updated_at"):
        record["updated_at"] = sent_at
    return parse_document(record)


def _cause(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors in plain words."""
    location, context = error["loc"], error.get("ctx", {})
    field = "a tag" if len(location) > 1 else "".join(location)
    match error["type"]:
        case "missing" | "string_too_short":
            return f"{field} is missing"
        case "string_too_long":
            return f"{field} is longer than the limit of {context['max_length']:,} characters"
        case "too_long":
            return f"there are more {field} than the limit of {context['max_length']}"
        case "value_error":
            return f"{field} {context['error']}".lstrip()
        case "greater_than_equal" | "less_than_equal":
            return f"{field} {quoted(error['input'])} is out of range"
        case "float_parsing" | "float_type":
            return f"{field} {quoted(error['input'])} is not a number"
    return f"{field} {quoted(error['input'])} is not valid: {error['msg']}"
