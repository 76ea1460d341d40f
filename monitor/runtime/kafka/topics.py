"""The topics, and how they come to exist."""

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code

from monitor.settings import Settings
from monitor.store.operations.outbox import ALERTS, DEAD_LETTERS, RESULTS

DOCUMENTS = "monitor.documents"
GROUP = "monitor-workers"

MOST_REPLICAS = 3
HOUR_MS = 3_600_000


async def create_missing(admin: AIOKafkaAdminClient, settings: Settings) -> None:
    """A topic that exists is left as it is, so an operator may create them in advance and keep the right to."""
    partitions = {DOCUMENTS: settings.kafka_partitions, RESULTS: settings.kafka_partitions, ALERTS: 1, DEAD_LETTERS: 1}
    missing = partitions.keys() - await admin.list_topics()
    if not missing:
        return
    replicas = min(MOST_REPLICAS, len((await admin.describe_cluster())["brokers"]))
    retention = round(settings.kafka_retention_days * 24 * HOUR_MS)
    limits = {
        "retention.ms": str(retention),
        "segment.ms": str(max(HOUR_MS, retention // 7)),  # Kafka deletes only whole segments
        "min.insync.replicas": str(replicas // 2 + 1),
    }
    reply = await admin.create_topics([NewTopic(name, partitions[name], replicas, None, limits) for name in missing])
    for _, code, *explanation in reply.topic_errors:
        if code and code != TopicAlreadyExistsError.errno:
            raise for_code(code)(*explanation)
