"""Runs a process's jobs, each in a thread of its own, until a signal or a fatal error ends them all."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from monitor import backoff, metrics
from monitor.errors import NotFound, Unavailable, UserError
from monitor.store import Outage, cause
from monitor.store.operations.leases import LeaseLost

log = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 20.0


@dataclass
class Job:
    """`step` does a bounded piece of work. If it returns true it runs again at once, otherwise after `every` seconds.

    A step that raises is tried again later, except that a `UserError` needs a person, and stops the process.
    """

    name: str
    step: Callable[[], object]
    every: float
    close: Callable[[], object] | None = None
    endless: bool = False  # its one step lasts as long as the process, and so says nothing of progress
    succeeded_at: float = field(default_factory=time.monotonic)
    trouble: str | None = None  # why the latest step failed, if it did


class Daemon:
    def __init__(self, jobs: Sequence[Job] = ()) -> None:
        self.jobs = list(jobs)
        self.stopping = threading.Event()
        self.resources = ExitStack()  # what jobs share; closed when they have all ended
        self._fatal: UserError | None = None
        self._threads: list[threading.Thread] = []

    def run(self, until: Callable[[], bool] = lambda: False) -> None:
        """Block the main thread until SIGINT or SIGTERM, or until the condition holds."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.stopping.set())
        self.start()
        try:
            while not self.stopping.wait(0.1):
                with suppress(*Outage):
                    if until():
                        break
        finally:
            self.stop()

    def start(self) -> None:
        self._threads = [
            threading.Thread(target=self._work, args=[job], name=job.name, daemon=True) for job in self.jobs
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Let the steps under way finish. Raises the error that stopped the daemon, if one did."""
        self.stopping.set()
        deadline = time.monotonic() + SHUTDOWN_SECONDS
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        self.resources.close()
        if self._fatal:
            raise self._fatal

    def _work(self, job: Job) -> None:
        failures = 0
        while not self.stopping.is_set():
            try:
                pause = 0 if job.step() else job.every
                job.succeeded_at, job.trouble, failures = time.monotonic(), None, 0
            except Exception as error:
                if isinstance(error, UserError) and not isinstance(error, (LeaseLost, NotFound)):  # races
                    self._fatal = error
                    self.stopping.set()
                    break
                failures += 1
                pause = backoff.doubling(failures)
                job.trouble = cause(error)
                metrics.JOB_FAILURES.labels(job.name).inc()
                expected = isinstance(error, (LeaseLost, Unavailable, *Outage))
                log.error("The job '%s' failed, and tries again: %s", job.name, job.trouble, exc_info=not expected)
            self.stopping.wait(pause)
        if job.close:
            job.close()
