"""All SQL, grouped as `schema/` groups the tables. The types that every caller needs are named here."""

from monitor.store.database import Database, Outage, Tx, cause
from monitor.store.documents.documents import Stored
from monitor.store.events.events import NONE_ID, Catalogue, Event

__all__ = ["NONE_ID", "Catalogue", "Database", "Event", "Outage", "Stored", "Tx", "cause"]
