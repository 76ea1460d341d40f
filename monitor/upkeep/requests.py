"""A request to forget, read from the ids, owners and links that a person gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from monitor.documents import flickr_links
from monitor.documents.document import Document, InvalidDocument, Key, parse_document
from monitor.documents.fields import quoted
from monitor.errors import NotFound, UserError
from monitor.store import Tx
from monitor.store.documents import documents, erasure


@dataclass(frozen=True)
class Request:
    """Neither has to be stored: they are kept out from now on all the same."""

    documents: set[Key] = field(default_factory=set)
    owners: set[str] = field(default_factory=set)


def read(tx: Tx, ids: Sequence[str], owners: Sequence[str], source: str | None = None) -> Request:
    """An id may be a link to a Flickr photo or profile. An owner may be a link to a profile, or to a stored photo."""
    if not ids and not owners:
        raise UserError("Say what to forget: a document's id, a Flickr link, or --owner.")
    request = Request(owners={_owner(tx, text.strip()) for text in owners})
    for text in map(str.strip, ids):
        if owner := flickr_links.owner_id(text):
            request.owners.add(owner)
        else:
            request.documents.update(_documents(tx, text, source))
    return request


def _documents(tx: Tx, text: str, source: str | None) -> set[Key]:
    if photo := flickr_links.photo_id(text):
        return _linked(tx, text, photo)
    named = _as_stored(id=text, source=source)
    if source:
        return {(named.source, named.id)}
    sources = sorted({trace.source for trace in erasure.named(tx, [named.id])})
    if len(sources) > 1:
        raise UserError(f"The id {quoted(text)} is stored from {' and '.join(sources)}. Say which with --source.")
    if sources:
        return {(sources[0], named.id)}
    if flickr_links.is_link(text):
        raise _unclear(text)
    raise NotFound(f"There is no document {quoted(text)}. With --source it is forgotten all the same, and kept out.")


def _linked(tx: Tx, link: str, photo: str) -> set[Key]:
    """The photo may have come from a file or a feed too, under its id or under the link."""
    stored = documents.named(tx, [photo, link])
    copies = {
        (row.source, row.id) for row in stored if row.id == link or flickr_links.photo_id(row.page_url or "") == photo
    }
    return {(flickr_links.SOURCE, photo), *copies}


def _owner(tx: Tx, text: str) -> str:
    if not flickr_links.is_link(text):
        if owner := _as_stored(id="any", owner=text).owner:
            return owner
        raise UserError("The owner is empty.")
    if owner := flickr_links.owner_id(text):
        return owner
    if photo := flickr_links.photo_id(text):
        keys = _linked(tx, text, photo)
        for row in documents.named(tx, [name for _, name in keys]):
            if row.owner and (row.source, row.id) in keys:
                return str(row.owner)
    raise _unclear(text)


def _unclear(link: str) -> UserError:
    return UserError(
        f"Cannot tell whom or what {quoted(link)} means. Give a link to one photo. For all of a person's photos, "
        "give --owner their id, such as 12345678@N00, or a link to any stored photo of theirs."
    )


def _as_stored(**values: str | None) -> Document:
    """Names are spelled as they would be on the way in, or their tombstones would match nothing."""
    try:
        return parse_document(values)
    except InvalidDocument as error:
        raise UserError(f"Cannot forget that: {error}.") from None
