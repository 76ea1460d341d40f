"""Starts a retrain in a process of its own when one is due, so that classifying never waits for it."""

import logging
import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing.process import BaseProcess

from monitor import logs
from monitor.errors import Unavailable, UserError
from monitor.settings import Settings
from monitor.store import Database, Outage, cause
from monitor.store.models import retrains
from monitor.store.operations import leases
from monitor.training import schedule

log = logging.getLogger(__name__)

NICENESS = 10


class Retrainer:
    def __init__(self, db: Database, settings: Settings, *, patient: bool = True) -> None:
        self._db, self._settings, self._patient = db, settings, patient
        self._process: BaseProcess | None = None

    def step(self) -> None:
        if self._process:
            if self._process.is_alive():
                return
            if code := self._process.exitcode:
                self._record_crash(code)
            self._process = None
        with self._db.read() as tx:
            why = (
                None if leases.is_held(tx, retrains.LEASE) else schedule.due(tx, self._settings, patient=self._patient)
            )
        if why:
            log.info("Retraining, because %s.", why)
            process = multiprocessing.get_context("spawn").Process(target=_retrain, args=[self._settings], daemon=True)
            process.start()
            self._process = process

    def is_idle(self) -> bool:
        with self._db.read() as tx:
            due = schedule.due(tx, self._settings, patient=self._patient)
            return not (due or leases.is_held(tx, retrains.LEASE) or self._process)

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.join()

    def _record_crash(self, code: int) -> None:
        how = f"was ended by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
        reason = f"The training process {how}." + " It may have run out of memory." * (code == -signal.SIGKILL)
        log.error("%s The live model goes on serving.", reason)
        with self._db.write() as tx:
            retrains.abandon(tx, reason)


def give_way() -> None:
    """Let classifying go first on a shared machine. It holds for the threads and processes started afterwards."""
    os.nice(max(0, NICENESS - os.nice(0)))


def _retrain(settings: Settings) -> None:
    """The child process. Ending by an exception rather than by the signal gives its lease back at once."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    give_way()
    logs.configure(settings)
    with suppress(KeyboardInterrupt):
        from monitor.training.retrain import retrain  # loads numba

        try:
            run = retrain(Database(settings.database), settings)
        except Exception as error:
            expected = isinstance(error, (UserError, Unavailable, *Outage))
            log.error("Retraining failed, and the live model goes on serving: %s", cause(error), exc_info=not expected)
        else:
            if run:
                log.info("%s", schedule.summary(run))
