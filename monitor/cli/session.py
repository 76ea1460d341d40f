"""What every command starts with: the settings, the database, and who is asking."""

from __future__ import annotations

import getpass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from monitor.settings import Settings
    from monitor.store import Database


def start() -> tuple[Settings, Database]:
    from monitor import logs, settings
    from monitor.store import Database
    from monitor.store.operations import outbox

    loaded = settings.load()
    logs.configure(loaded)
    db = Database(loaded.database)
    if loaded.kafka_servers:
        outbox.ensure_open(db)
    return loaded, db


def database() -> Database:
    return start()[1]


def actor() -> str:
    """The name in the audit trail."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "command line"
