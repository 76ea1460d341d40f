"""Which column or key of a file holds which field of a document."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from monitor.documents.document import Document
from monitor.documents.fields import quoted, to_plain
from monitor.errors import UserError

FIELDS = (*(field for field in Document.model_fields if field != "image_hash"), "image", "label")
IDENTITY = frozenset({"source", "id"})
LABEL_SHEET = IDENTITY | {"label"}
_CONTENT = frozenset({"title", "description", "tags", "image", "image_url"})

OTHER_NAMES = {
    "id": ("photo_id", "document_id", "post_id", "tweet_id"),
    "description": ("text", "caption", "tweet_text"),
    "tags": ("keywords", "hashtags"),
    "taken_at": ("date_taken", "taken"),
    "uploaded_at": ("date_uploaded", "date_upload", "uploaded"),
    "latitude": ("lat",),
    "longitude": ("lon", "lng", "long"),
    "image": ("image_path", "image_file"),
    "image_url": ("photo_url",),
    "license": ("licence",),
}
"""Names that stand for a field when the file has no column of the field's own name."""

_UNIT_OR_PUNCTUATION = re.compile(r"\([^()]*\)\s*$|[\W_]")
_REMEMBERED_LAYOUTS = 64
_NAMES_SHOWN = 12


class Columns:
    """Matches names whatever their case, spacing and punctuation. `chosen` maps a field to the user's name for it."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        if unknown := chosen.keys() - set(FIELDS):
            raise UserError(f"--column: {quoted(min(unknown))} is not a field; the fields are {', '.join(FIELDS)}")
        self._chosen = chosen
        self._seen: set[str] = set()
        self._with_unknown: Sequence[str] = ()
        taken = {_plain(name) for name in chosen.values()}
        self._spellings = {
            field: [name for name in map(_plain, (field, *OTHER_NAMES.get(field, ()))) if name not in taken]
            for field in FIELDS
        } | {field: [_plain(name)] for field, name in chosen.items()}
        self._locate_keys = functools.lru_cache(_REMEMBERED_LAYOUTS)(self._keys)

    def matches(self, names: Sequence[str]) -> dict[str, list[int]]:
        """For each field that is there, the positions of the names that stand for it."""
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            positions.setdefault(_plain(name), []).append(position)
        found = {
            field: next(filter(None, map(positions.get, spellings)), None)
            for field, spellings in self._spellings.items()
        }
        return {field: places for field, places in found.items() if places}

    def locate(self, names: Sequence[str]) -> dict[str, int]:
        """The position of each field. Raises `ValueError` if the names are ambiguous or of no use."""
        located = {}
        for field, places in self.matches(names).items():
            exact = [place for place in places if names[place] == self._chosen.get(field, field)]
            if len(places) > 1 and len(exact) != 1:
                raise ValueError(f"{_listed([names[place] for place in places])} all stand for {field}; rename one")
            located[field] = (exact or places)[0]
        if "id" not in located or (located.keys() <= IDENTITY and len(located) < len(names)):
            raise ValueError(self.lack(names))
        self._seen.update(located)
        if len(located) < sum(map(bool, names)):
            self._with_unknown = names
        return located

    def lack(self, names: Sequence[str]) -> str:
        """What names of no use lack, and the option that supplies it."""
        if "id" not in self.matches(names):
            return f"id is missing among {_listed(names)}; if it has another name, give that with --column id=NAME"
        return (
            f"no text or image among {_listed(names)}; "
            "name the column with --column description=NAME, or for a sheet of labels with --column label=NAME"
        )

    def select(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """A JSON object's values by field. Raises `ValueError` as `locate` does."""
        return {field: record[key] for field, key in self._locate_keys(tuple(record))}

    def check_seen(self, where: str) -> None:
        """Raise `UserError` if a column that the user named never turned up, or the text must be in an unknown one."""
        if not self._seen:
            return
        if field := min(self._chosen.keys() - self._seen, default=None):
            raise UserError(f"{where}: --column {field}: there is no column {quoted(self._chosen[field])}")
        if self._with_unknown and not self._seen & _CONTENT and not self._seen <= LABEL_SHEET:
            raise UserError(f"{where}: {self.lack(self._with_unknown)}")

    def _keys(self, keys: tuple[str, ...]) -> list[tuple[str, str]]:
        return [(field, keys[position]) for field, position in self.locate(keys).items()]


def _plain(name: str) -> str:
    return _UNIT_OR_PUNCTUATION.sub("", to_plain(name).casefold()) or name.strip()


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:_NAMES_SHOWN])) + ", …" * (len(names) > _NAMES_SHOWN) or "no keys"
