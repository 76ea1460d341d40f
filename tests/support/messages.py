"""Messages for the topic of documents, and checks on what comes out of the others."""

import json
from contextlib import closing
from functools import cache

from jsonschema import Draft202012Validator

from monitor.runtime.kafka.publisher import Publisher
from monitor.settings import Settings
from monitor.store.documents import backlog
from monitor.store.operations import dead_letters, outbox
from tests.support.cli import CHECKOUT
from tests.support.waiting import wait_for


def message(name, **fields):
    return json.dumps({"id": name} | fields).encode()


def publish(kafka, rows=()):
    """Creates the topics, too."""
    with closing(Publisher(Settings(kafka_servers=kafka.servers))) as publisher:
        publisher.connect()
        publisher.publish([row.document for row in rows])


def latest_results(kafka):
    """By id, the message with the highest revision."""
    return {each["id"]: each for each in sorted(kafka.values(outbox.RESULTS), key=lambda each: each["revision"])}


@cache
def schema(name):
    return json.loads((CHECKOUT / "docs" / "schemas" / f"{name}.json").read_text())


def check_schema(name, values):
    """Stricter than what is published: a property that the schema does not describe is a fault."""
    assert values
    Draft202012Validator.check_schema(schema(name))
    validator = Draft202012Validator(schema(name) | {"additionalProperties": False})
    for value in values:
        validator.validate(value)


def wait_until_idle(kafka, db, acknowledged):
    """Until so many messages are acknowledged, and nothing waits in the backlog or the outbox."""

    def is_idle():
        with db.read() as tx:
            return backlog.is_empty(tx) and not outbox.oldest(tx) and not dead_letters.unpublished(tx)

    wait_for(lambda: kafka.committed() >= acknowledged, f"{acknowledged} acknowledgements", seconds=400)
    wait_for(is_idle, "an empty backlog and outbox")
