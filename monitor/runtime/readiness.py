"""Whether a process is getting its work done. The states name no error, since anyone may ask for them."""

import time
from collections.abc import Iterable

from monitor.runtime.jobs import Job
from monitor.runtime.roles import Service
from monitor.store import Outage
from monitor.store.documents import backlog
from monitor.store.models import models

OK = "ok"
NO_MODEL = "waiting for a model"
READY = (OK, NO_MODEL)
"""A new installation has no model until somebody uses it, so that must not keep them out."""

FAILING_SECONDS = 10.0
STUCK_SECONDS = 300.0


def states(service: Service) -> dict[str, str]:
    """Of the database, of each job, and of the backlog if this process works on it."""
    found = job_states(service.daemon.jobs)
    if service.daemon.stopping.is_set():
        found["process"] = "stopping"
    try:
        with service.db.read() as tx:
            live, idle = models.live(tx), backlog.is_empty(tx)
    except Outage:
        return {"database": "unreachable"} | found
    if found.get("load model") == OK and live and service.handler.model.serving is None:
        found["load model"] = "loading the model"
    if "classify" in found:
        found["backlog"] = OK if live or idle else NO_MODEL
    return {"database": OK} | found


def job_states(jobs: Iterable[Job]) -> dict[str, str]:
    """A single failure is no news: the next try comes within a second."""
    return {job.name: _state(job) for job in jobs if not job.endless}


def _state(job: Job) -> str:
    overdue = time.monotonic() - job.succeeded_at - job.every
    if job.trouble and overdue > FAILING_SECONDS:
        return "failing"
    return "stuck" if overdue > STUCK_SECONDS else OK
