"""What the daemon does for discovery and alerts."""

from monitor.discovery import delivery, finder
from monitor.discovery.raising import Lookout
from monitor.settings import Settings
from monitor.store import Database
from monitor.store.discovery import deliveries
from monitor.store.documents import backlog
from monitor.store.models import models

LAST_STEPS = 3


class Discovery:
    """Any number of processes may run these steps. Raises `UserError` at once if an alert URL cannot work."""

    def __init__(self, db: Database, settings: Settings) -> None:
        delivery.check(settings)
        self.db, self.settings = db, settings
        self.look_out = Lookout(db, settings).step

    def find(self) -> bool:
        """Classifying comes first, so this waits while the model has a long backlog."""
        with self.db.read() as tx:
            if models.live(tx) and backlog.size(tx, at_most=finder.STRIDE) >= finder.STRIDE:
                return False
        return finder.step(self.db, self.settings)

    def deliver(self) -> bool:
        return delivery.step(self.db, self.settings)

    def last_round(self) -> None:
        """For a run that ends by itself: a bounded look for candidates, a look for bursts, and the deliveries due."""
        for _ in range(LAST_STEPS):
            if not self.find():
                break
        self.look_out()
        for _ in range(self._due()):
            self.deliver()

    def _due(self) -> int:
        with self.db.read() as tx:
            return len(deliveries.due(tx, delivery.targets(self.settings)))
