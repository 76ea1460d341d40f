"""An analyst's word on an event's names: adding one, striking one out, and taking that back."""

from bmm.query import Query
from bmm.text import words
from monitor.documents.fields import quoted, to_text
from monitor.errors import UserError
from monitor.store import NONE_ID, Database, Event
from monitor.store.events import names
from monitor.store.models import retrains
from monitor.store.operations import audit

LONGEST_NAME = 100
MOST_NAMES = 50


def judge(db: Database, event: Event, name: str, belongs: bool | None, actor: str) -> None:
    """Add a name, strike it out, or by None leave it to the model again. It counts from the next retrain."""
    name = " ".join(to_text(name).lower().replace("#", " ").split())
    if event.id == NONE_ID:
        raise UserError("'none' is not an event, and has no names.")
    if len(name) > LONGEST_NAME:
        raise UserError(f"The limit for a name is {LONGEST_NAME} characters.")
    if not words(name):
        raise UserError(f"The name {quoted(name)} holds no word, or only very common ones.")
    if belongs is False and set(words(name)) <= set(Query.parse(event.query).stems if event.query else ()):
        raise UserError(f"{quoted(name)} is one of the keywords of '{event.name}'. Change its keywords instead.")
    with db.write() as tx:
        given = [each for listed in names.by_event(tx)[event.id] for each in listed]
        same = [each for each in given if words(each) == words(name)]
        if belongs is None and not same:
            raise UserError(f"The name {quoted(name)} was neither added to '{event.name}' nor struck out.")
        if len(given) - len(same) >= MOST_NAMES:
            raise UserError(f"An event can have at most {MOST_NAMES} names that were added or struck out.")
        for spelling in same:
            names.put(tx, event.id, spelling, None)
        names.put(tx, event.id, name, belongs)
        verb = {True: "added", False: "struck out", None: "reset"}[belongs]
        audit.record(tx, actor, f"name {verb}", f"{verb.capitalize()} a name of '{event.name}'")
        retrains.request(tx, f"the names of '{event.name}' were changed")
