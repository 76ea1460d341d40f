"""Sends messages to Kafka, and returns only once the broker has them."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from aiokafka import AIOKafkaProducer
from aiokafka.partitioner import DefaultPartitioner

from monitor import metrics
from monitor.documents.document import Document
from monitor.runtime.kafka import topics
from monitor.runtime.kafka.connection import Connection
from monitor.settings import Settings
from monitor.store.operations.outbox import document_key

Message = tuple[str, bytes]
"""A key and a value."""

BATCH_BYTES = 512 << 10


class Publisher:
    """The producer is idempotent and waits for all replicas, so its own retries neither repeat nor reorder.

    A call raises `Unavailable` when Kafka has not confirmed in time. Some messages may have arrived: send all again.
    """

    def __init__(self, settings: Settings) -> None:
        producer = partial(AIOKafkaProducer, enable_idempotence=True, max_batch_size=BATCH_BYTES)
        self._connection: Connection[AIOKafkaProducer] = Connection(settings, producer)

    def publish(self, documents: Sequence[Document]) -> None:
        """Hand documents to the workers."""
        self.send(topics.DOCUMENTS, [(document_key(each.source, each.id), each.encode()) for each in documents])

    def send(self, topic: str, messages: Sequence[Message]) -> None:
        if messages:
            self._connection.call(lambda producer: _send(producer, topic, messages))
            metrics.KAFKA_PUBLISHED.labels(topic).inc(len(messages))

    def connect(self) -> None:
        """Find out now whether Kafka answers, and create the topics. Sending would do both."""
        self._connection.call(lambda producer: producer.partitions_for(topics.DOCUMENTS))

    def close(self) -> None:
        self._connection.close()


async def _send(producer: AIOKafkaProducer, topic: str, messages: Sequence[Message]) -> None:
    """Filling batches by hand is several times quicker than `send`, which makes a future for each message."""
    partitions = sorted(await producer.partitions_for(topic))
    choose = DefaultPartitioner()  # the same as Java's
    shares = defaultdict(list)
    for name, value in messages:
        key = name.encode()
        shares[choose(key, partitions, partitions)].append((key, value))
    await asyncio.gather(*(_send_share(producer, topic, *share) for share in shares.items()))


async def _send_share(
    producer: AIOKafkaProducer, topic: str, partition: int, messages: Iterable[tuple[bytes, bytes]]
) -> None:
    batch = producer.create_batch()
    for key, value in messages:
        while batch.append(key=key, value=value, timestamp=None) is None:  # an empty batch takes any message
            await (await producer.send_batch(batch, topic, partition=partition))
            batch = producer.create_batch()
    await (await producer.send_batch(batch, topic, partition=partition))
