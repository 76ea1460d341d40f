"""A real Apache Kafka broker on loopback, and a plain client that reads and writes its topics."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError
from filelock import FileLock

from monitor.runtime.kafka.topics import DOCUMENTS, GROUP
from tests.support.waiting import free_port, wait_for

RUN = Path(__file__).parents[2] / "deploy" / "kafka" / "run"


def installed():
    return shutil.which("java") and shutil.which("mvn")


class Kafka:
    """`servers` is the value for the setting `kafka_servers`. `properties` are added to the broker's own."""

    def __init__(self, properties=""):
        self.port = _two_free_ports()
        self.servers = f"127.0.0.1:{self.port}"
        self.properties = properties

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="bmm-kafka-"))
        (self.folder / "extra.properties").write_text(self.properties)
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)

    def start(self):
        # The first start fetches the jars, which two must not do at once.
        with (
            FileLock(Path(tempfile.gettempdir(), f"bmm-kafka-{os.getuid()}.lock")),
            (self.folder / "log").open("a") as log,
        ):
            self.process = subprocess.Popen([RUN, str(self.port), self.folder], stdout=log, stderr=log)
            wait_for(self._answers, "Kafka to start", seconds=600)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def reset(self):
        """Delete every topic, and with them the workers' offsets."""

        def names():
            return [name for name in self.admin(lambda admin: admin.list_topics()) if not name.startswith("__")]

        if found := names():
            self.admin(lambda admin: admin.delete_topics(found))
            wait_for(lambda: not names() and not self.committed(), "the topics to go")

    def configure(self, *arguments):
        """Run Kafka's `kafka-configs` tool."""
        java = psutil.Process(self.process.pid).cmdline()[:-2]
        tool = ["kafka.admin.ConfigCommand", "--bootstrap-server", self.servers]
        subprocess.run([*java, *tool, *arguments], check=True, capture_output=True)

    def admin(self, work):
        async def call():
            admin = AIOKafkaAdminClient(bootstrap_servers=self.servers)
            try:
                await admin.start()
                return await work(admin)
            finally:
                await admin.close()

        return asyncio.run(call())

    def produce(self, values, **options):
        """Raw values for the topic of documents, which must exist. `options` are those of aiokafka's `send`."""

        async def send():
            async with AIOKafkaProducer(bootstrap_servers=self.servers, enable_idempotence=True) as producer:
                await asyncio.gather(*[await producer.send(DOCUMENTS, value, **options) for value in values])

        asyncio.run(send())

    def records(self, topic):
        """All that a topic holds now, in order within each partition."""

        async def read():
            async with AIOKafkaConsumer(bootstrap_servers=self.servers, auto_offset_reset="earliest") as consumer:
                consumer.assign(partitions)
                ends, found = await consumer.end_offsets(partitions), []
                while any([await consumer.position(each) < end for each, end in ends.items()]):
                    for records in (await consumer.getmany(timeout_ms=200)).values():
                        found += records
                return found

        described = self.admin(lambda admin: admin.describe_topics([topic]))[0]
        partitions = [TopicPartition(topic, each["partition"]) for each in described["partitions"]]
        return asyncio.run(read()) if partitions else []

    def values(self, topic):
        return [json.loads(record.value) for record in self.records(topic)]

    def committed(self):
        """How many messages the workers have acknowledged."""
        with suppress(KafkaError):  # the group's coordinator is still loading
            offsets = self.admin(lambda admin: admin.list_consumer_group_offsets(GROUP))
            return sum(max(0, each.offset) for each in offsets.values())
        return 0

    def workers(self):
        """How many workers have their share of the partitions."""
        with suppress(KafkaError):
            _, _, state, _, _, members, *_ = self.admin(lambda admin: admin.describe_consumer_groups([GROUP]))[
                0
            ].groups[0]
            return len(members) if state == "Stable" else 0
        return 0

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(KafkaError, OSError):
            socket.create_connection(("127.0.0.1", self.port)).close()
            return self.admin(lambda admin: admin.describe_cluster())["brokers"]
        return False


def _two_free_ports():
    """The controller takes the port after the broker's."""
    while True:
        port = free_port()
        with suppress(OSError), socket.create_server(("127.0.0.1", port + 1)):
            return port
