"""The demo's script: the labelled half of a sample goes to the real daemon, and the other half follows as a stream."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bmm import synthetic
from bmm.evaluation import Scores, classification_scores
from bmm.posts import NONE
from monitor.documents.document import as_post
from monitor.errors import Unavailable, UserError
from monitor.events import tracking
from monitor.files import exporting
from monitor.files import synthetic as generated
from monitor.files.importing import Importer
from monitor.files.reading import Row
from monitor.runtime.roles import Service
from monitor.store import Catalogue, Outage, cause
from monitor.store.events.listings import Filter
from monitor.store.models import models, retrains
from monitor.training.schedule import summary

log = logging.getLogger(__name__)

ACTOR = "demo"
TRACKED = 4
STREAM_STEPS = 20
STEP_SECONDS = 0.4


@dataclass(frozen=True)
class Sample:
    labelled: Iterable[Row]
    stream: Sequence[Row]  # their labels are kept from the service, and score it afterwards
    queries: dict[str, str]


def synthetic_sample() -> Sample:
    """The stream holds one event that nobody has labelled, for discovery to find."""
    end = time.time()
    stream = generated.rows(900, seed=1, n_events=TRACKED + 1, images=0.85, end=end)
    return Sample(
        labelled=generated.rows(700, seed=0, n_events=TRACKED, images=0.85, end=end),
        stream=sorted(stream, key=lambda row: as_post(row.document).uploaded_at or 0),
        queries={event.name: event.query for event in synthetic.events(TRACKED)},
    )


class Demo:
    """`step` is one of the daemon's jobs. `scores` is set once the whole stream has its results."""

    def __init__(self, service: Service, sample: Sample) -> None:
        self._service, self._sample = service, sample
        publish = service.publisher.publish if service.publisher else None
        self._importer = Importer(service.db, ACTOR, report=log.warning, publish=publish)
        self._script = self._play()
        self.scores: Scores | None = None

    def label(self) -> None:
        """Call this before the daemon starts, so that its first model learns from the whole labelled half."""
        for name, query in self._sample.queries.items():
            tracking.add(self._service.db, name, ACTOR, query=query)
        replace(self._importer, publish=None).take(self._sample.labelled)

    def step(self) -> None:
        try:
            next(self._script, None)
        except (Unavailable, *Outage) as error:  # a job would try again, but a script cannot resume
            raise UserError(cause(error)) from error

    def _play(self) -> Iterator[None]:
        while not self._has_model():
            yield
        stream = self._sample.stream
        log.info("Streaming %s documents, without their labels.", f"{len(stream):,}")
        size = 1 + len(stream) // STREAM_STEPS
        for start in range(0, len(stream), size):
            self._importer.take(replace(row, label=None) for row in stream[start : start + size])
            yield
        while not self._service.is_idle():
            yield
        self._service.discovery.last_round()
        self.scores = self._score()

    def _has_model(self) -> bool:
        with self._service.db.read() as tx:
            model, last = models.live(tx), retrains.last(tx)
        if last and last.outcome in ("skipped", "failed") and not model:
            raise UserError(summary(last))
        if not (last or self._importer.counts["labels"]):
            raise UserError("The sample's train.jsonl has no labels to learn from.")
        return model is not None

    def _score(self) -> Scores:
        db = self._service.db
        found = {(each["source"], each["id"]): each["event"] for each in exporting.export(db, Filter())}
        with db.read() as tx:
            catalogue = Catalogue(tx)
        known = [row for row in self._sample.stream if row.label and not row.label_only]
        truth = [str(row.label) if catalogue.find(str(row.label)) else NONE for row in known]
        return classification_scores(truth, [found[row.document.source, row.document.id] for row in known])
