"""Keeps the active model in memory, and switches to a new one without making anything wait."""

import logging
import threading
from typing import NamedTuple

from bmm.model_files import ModelFileError
from monitor.errors import UserError
from monitor.pipeline.predictor import Predictor
from monitor.store import Database
from monitor.store.models import models, retrains
from monitor.store.operations import audit

log = logging.getLogger(__name__)


class Serving(NamedTuple):
    activation: int
    predictor: Predictor


class LiveModel:
    """Safe to share between threads."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._loading = threading.Lock()
        self.serving: Serving | None = None

    def refresh(self) -> Serving | None:
        """Load the active model if it has changed. Readers of `serving` keep the old one until that is done."""
        with self._loading:
            while activation := self._unloaded():
                try:
                    predictor = Predictor.load(self._db, activation.model_id)
                except ModelFileError as error:
                    self._set_aside(activation, error)
                    continue
                self.serving = Serving(activation.id, predictor)
                log.debug("Model %d is serving.", activation.model_id)
        return self.serving

    def require(self) -> Predictor:
        if serving := self.refresh():
            return serving.predictor
        raise UserError("There is no model yet. Import labelled documents or add an event, then run `monitor retrain`.")

    def _unloaded(self) -> models.Activation | None:
        with self._db.read() as tx:
            activation = models.active(tx)
            is_new = activation and (self.serving is None or self.serving.activation != activation.id)
            if is_new and models.live(tx):
                return activation
            if is_new and self.serving and models.get(tx, self.serving.predictor.model_id).tainted:
                self.serving = None  # it has no successor, and must not serve even so
            return None

    def _set_aside(self, damaged: models.Activation, error: ModelFileError) -> None:
        """Fall back on the last good model, for every process, and have a new one trained."""
        with self._db.write() as tx:
            if models.active(tx) != damaged:
                return
            models.change(tx, damaged.model_id, status="damaged", reason=f"Its file is damaged: {error}")
            if fallback := models.forerunner(tx, damaged.model_id):
                models.activate(tx, fallback)
            instead = f"model {fallback} serves instead" if fallback else "there is no older one"
            summary = f"Model {damaged.model_id} is damaged ({error}); {instead}"
            audit.record(tx, audit.SERVICE, "model damaged", summary)
            retrains.request(tx, "the live model was damaged")
        log.error("%s.", summary)
