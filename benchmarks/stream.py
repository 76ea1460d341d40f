"""Documents through Kafka into PostgreSQL and out again as results, by real `monitor worker` processes.

The broker, the database (with fsync) and the producer share this machine's cores with the workers. A rate runs from
the first message sent to the last result that the broker holds. Texts and photos are the public ones, under new ids.
"""

import io
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from itertools import count, cycle, islice
from pathlib import Path

import joblib
import numpy as np
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import NewTopic

from benchmarks import stream_peer
from benchmarks.report import DATA, Row, seconds, show
from bmm.experiments import Peer
from bmm.vision.images import WorkingCopy
from monitor.documents.document import as_post
from monitor.files import reading
from monitor.pipeline.handler import Handler
from monitor.runtime.kafka.connection import Connection
from monitor.runtime.kafka.publisher import Message, Publisher
from monitor.runtime.kafka.topics import DOCUMENTS
from monitor.settings import Settings
from monitor.store import Database
from monitor.store.documents import images
from monitor.store.models import retrains
from monitor.store.operations import leases
from monitor.store.operations.outbox import RESULTS, document_key
from monitor.training.retrain import retrain
from tests.support import samples, trained
from tests.support.cli import Monitor
from tests.support.kafka import Kafka
from tests.support.postgresql import PostgreSQL
from tests.support.waiting import wait_for

TEXTS, PHOTOS, REPEATS = 15_000, 2000, 3
PACED_SECONDS, TICK = 8, 0.02


def read(name: str) -> list[reading.Row]:
    return [row for row in reading.read(DATA / name, reading.ReadOptions()) if isinstance(row, reading.Row)]


class Rig:
    """The servers, a database with a live model, and a producer."""

    def __init__(self, stack: ExitStack) -> None:
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.kafka = stack.enter_context(Kafka("log.message.timestamp.type=LogAppendTime\n"))
        self.postgresql = stack.enter_context(PostgreSQL(durable=True))
        places = {"database_url": self.postgresql.new_database(), "kafka_servers": self.kafka.servers}
        self.settings, self.monitor = Settings(home=self.folder, **places), Monitor(self.folder, **places)
        self.db = stack.enter_context(closing(Database(self.settings.database)))
        self.publisher = stack.enter_context(closing(Publisher(self.settings)))
        self._reader = stack.enter_context(closing(Connection(self.settings, AIOKafkaConsumer)))
        self._numbers = count()
        self.labelled = read("crises/train.jsonl") + read("photos/train.jsonl")
        self._texts, self._photos = cycle(read("crises/test.jsonl")), cycle(read("photos/test.jsonl"))
        samples.load(self.db, self.labelled)
        retrain(self.db, self.settings)
        self.classifier = trained.catch_up(Handler(self.db)).model.require().classifier

    def texts(self, n: int) -> list[Message]:
        return [self._message(row) for row in islice(self._texts, n)]

    def photos(self, n: int) -> tuple[list[Message], list[reading.Row]]:
        """Bytes after its end make each JPEG a new one, so no features are reused. The copies are stored first."""
        rows = list(islice(self._photos, n))
        copies = [WorkingCopy(row.image.data + b"%d" % next(self._numbers), row.image.print) for row in rows]
        with self.db.write() as tx:
            images.save(tx, copies)
        hashes = map(images.content_hash, copies)
        return [self._message(row, image_hash=name) for row, name in zip(rows, hashes, strict=True)], rows

    def _message(self, row: reading.Row, **changes: str) -> Message:
        document = row.document.model_copy(update={"id": f"stream-{next(self._numbers)}", **changes})
        return document_key(document.source, document.id), document.encode()

    def size(self, topic: str) -> int:
        partitions = [TopicPartition(topic, number) for number in range(self.settings.kafka_partitions)]
        return sum(self._reader.call(lambda consumer: consumer.end_offsets(partitions)).values())

    def rate(self, messages: Sequence[Message], into: str = DOCUMENTS, out_of: str = RESULTS) -> float:
        goal, start = self.size(out_of) + len(messages), time.perf_counter()
        self.publisher.send(into, messages)
        wait_for(lambda: self.size(out_of) >= goal, "the results")
        return len(messages) / (time.perf_counter() - start)

    def rate_alone(self, rows: Sequence[reading.Row]) -> float:
        """Featurizing on every core and classifying, from memory."""
        posts, jpegs = [as_post(row.document) for row in rows], [row.image.data for row in rows]

        def work() -> None:
            for post, features in zip(posts, self.classifier.featurizer.transform(jpegs), strict=True):
                post.image = features
            self.classifier.predict_proba(posts)

        return len(rows) / seconds(work)

    def delay(self, rate: float) -> float:
        """The 99th percentile, from the time at which a message is due until the broker has its first result."""
        per_tick = round(rate * TICK)
        ticks = [self.texts(per_tick) for _ in range(round(PACED_SECONDS / TICK))]
        start, sent = time.time(), 0
        while sent < len(ticks):
            time.sleep(max(0.0, start + sent * TICK - time.time()))
            reached = max(sent + 1, int((time.time() - start) / TICK) + 1)
            self.publisher.send(DOCUMENTS, [message for tick in ticks[sent:reached] for message in tick])
            sent = reached
        due = {key.encode(): start + number * TICK for number, tick in enumerate(ticks) for key, _ in tick}
        wait_for(lambda: self.kafka.committed() == self.size(DOCUMENTS), "the results")
        arrived = {record.key: record.timestamp / 1000 for record in reversed(self.kafka.records(RESULTS))}
        return float(np.percentile([arrived[key] - moment for key, moment in due.items()], 99))

    def is_retraining(self) -> bool:
        with self.db.read() as tx:
            return leases.is_held(tx, retrains.LEASE)

    @contextmanager
    def peer(self) -> Iterator[None]:
        posts, labels = zip(*((as_post(row.document), row.label) for row in self.labelled), strict=True)
        joblib.dump(Peer().fit(posts, labels), model_file := self.folder / "peer.joblib")
        names = (stream_peer.DOCUMENTS, stream_peer.RESULTS)
        self.kafka.admin(lambda a: a.create_topics([NewTopic(n, self.settings.kafka_partitions, 1) for n in names]))
        arguments = [self.kafka.servers, self.postgresql.new_database(), model_file]
        with subprocess.Popen(
            [sys.executable, "-m", stream_peer.__name__, *arguments], stdout=subprocess.DEVNULL
        ) as process:
            try:
                yield
            finally:
                process.kill()

    @contextmanager
    def running(self, role: str) -> Iterator[subprocess.Popen]:
        with redirect_stdout(io.StringIO()), self.monitor.running(role) as process:  # it prints the log
            yield process


def compared(what: str, ours: Sequence[float], theirs: Sequence[float], at_least: float | None = None) -> Row:
    detail = f"{statistics.median(ours):,.0f} against {statistics.median(theirs):,.0f} a second"
    return Row(what, [a / b for a, b in zip(ours, theirs, strict=True)], at_least=at_least, detail=detail)


def measure() -> list[Row]:
    with ExitStack() as stack:
        rig = Rig(stack)
        worker = stack.enter_context(rig.running("worker"))

        def peer_rate(n: int) -> float:
            return rig.rate(rig.texts(n), stream_peer.DOCUMENTS, stream_peer.RESULTS)

        def photo_rates(n: int) -> tuple[float, float]:
            messages, rows = rig.photos(n)
            return rig.rate(messages), rig.rate_alone(rows)

        with rig.peer():
            rig.rate(rig.texts(TEXTS)), peer_rate(TEXTS), photo_rates(100)  # warms them up
            text, peer = zip(*[(rig.rate(rig.texts(TEXTS)), peer_rate(TEXTS)) for _ in range(REPEATS)], strict=True)
        photo, alone = zip(*[photo_rates(PHOTOS) for _ in range(REPEATS)], strict=True)
        with rig.running("worker"):
            wait_for(lambda: rig.kafka.workers() == 2, "the second worker")
            _, *two = [rig.rate(rig.texts(TEXTS)) for _ in range(1 + REPEATS)]
        rig.rate(rig.texts(1000))  # waits out the rebalance

        half = statistics.median(text) / 2
        calm = rig.delay(half)
        with rig.db.write() as tx:
            retrains.request(tx, "the benchmark asks for it")
        with rig.running("retrainer"):
            wait_for(rig.is_retraining, "the retrain")
            busy = rig.delay(half)
        peak = peak_megabytes(worker.pid)

    paced = {"at_most": 1, "unit": " s", "detail": f"{half:,.0f} texts a second for {PACED_SECONDS} s"}
    return [
        compared("Text stream, beside a plain Faust agent with the scikit-learn peer", text, peer, at_least=2),
        compared("Photo stream, beside featurizing and classifying alone", photo, alone, at_least=0.7),
        compared("Text stream, two workers beside one", two, text),
        Row("Delay of 99% of results at half the top rate", [calm], **paced),
        Row("The same during a retrain", [busy], **paced),
        Row("A worker's peak memory", [peak], at_most=1000, unit=" MB"),
    ]


def peak_megabytes(pid: int) -> float:
    [line] = [line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM")]
    return int(line.split()[1]) * 1024 / 1e6


if __name__ == "__main__":
    show(measure())
