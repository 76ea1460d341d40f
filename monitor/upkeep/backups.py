"""Making a backup, and going back to one without bringing back what was forgotten since."""

from contextlib import closing
from pathlib import Path

from monitor.clock import now
from monitor.errors import UserError
from monitor.settings import Settings
from monitor.store import Database, Tx, state
from monitor.store.documents import documents, erasure
from monitor.store.operations import audit, leases, snapshots
from monitor.upkeep import forgetting
from monitor.upkeep.forgetting import Progress
from monitor.upkeep.requests import Request

_LATEST = "latest_backup"


def make(db: Database, target: Path, actor: str) -> None:
    snapshots.save(db, target)
    with db.write() as tx:
        state.put(tx, _LATEST, {"file": str(target.absolute()), "made_at": now().isoformat()})
        audit.record(tx, actor, "backup made", "Made a backup")


def latest(tx: Tx) -> dict[str, str] | None:
    """Its `file` and `made_at`."""
    noted: dict[str, str] | None = state.get(tx, _LATEST)
    return noted


def restore(db: Database, settings: Settings, source: Path, actor: str, progress: Progress, *, replace: bool) -> int:
    """Returns how many of the backup's documents were forgotten again. `db` must not be used afterwards."""
    with db.read() as tx:
        stored, graves = documents.count(tx), erasure.tombstone_digests(tx)
    if stored and not replace:
        raise UserError(f"The database holds documents ({stored:,}). With --replace, the backup takes their place.")
    progress("Restoring", None)
    snapshots.load(db, source)
    with closing(Database(settings.database)) as restored:
        with restored.write() as tx:
            forgotten_since = graves - erasure.tombstone_digests(tx)
            erasure.add_tombstones(tx, forgotten_since)
            leases.end_all(tx)
            audit.record(tx, actor, "backup restored", "Restored a backup")
        with restored.read() as tx:
            revenants = erasure.buried(tx)
        if revenants or forgotten_since:
            forgetting.forget(restored, settings, Request(revenants), actor, progress)
    return len(revenants)
