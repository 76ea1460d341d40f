from pathlib import Path

import hypothesis
import pytest

from monitor.settings import Settings
from monitor.store import Database
from tests.support import postgresql
from tests.support.cli import Monitor
from tests.support.flickr import Flickr
from tests.support.kafka import Kafka, installed
from tests.support.needs import need

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")


SERVER_FIXTURES = {"postgresql_server", "kafka_server"}


def pytest_addoption(parser):
    parser.addoption("--servers", action="store_true", help="also test on Kafka, PostgreSQL, Prometheus and Chromium")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("servers"):
        config.hook.pytest_deselected(items=[item for item in items if needs_server(item)])
        items[:] = [item for item in items if not needs_server(item)]


def needs_server(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    on_postgresql = parameters.get("database_url") == "postgresql"
    return on_postgresql or item.get_closest_marker("servers") or SERVER_FIXTURES.intersection(item.fixturenames)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    need(folder.is_dir(), "the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def postgresql_server():
    need(postgresql.programs(), "PostgreSQL's server programs are not installed")
    with postgresql.PostgreSQL() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind in turn. `tests.support.needs.sqlite_only` keeps a test to the first."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'home' / 'monitor.db'}"
    return request.getfixturevalue("postgresql_server").new_database()


@pytest.fixture
def db(database_url):
    database = Database(database_url)
    yield database
    database.close()


@pytest.fixture
def settings(database_url, tmp_path):
    return Settings(home=tmp_path / "home", database_url=database_url, port=0)


@pytest.fixture
def monitor(database_url, tmp_path):
    """The command, on the same database as `db`."""
    return Monitor(tmp_path / "home", database_url=database_url)


@pytest.fixture(scope="session")
def kafka_server():
    need(installed(), "Kafka needs Java 17 and Maven")
    with Kafka() as server:
        yield server


@pytest.fixture
def kafka(kafka_server):
    """A broker with no topics. `kafka.servers` is the value for the setting `kafka_servers`."""
    kafka_server.reset()
    return kafka_server


@pytest.fixture
def flickr():
    with Flickr() as stand_in:
        yield stand_in
