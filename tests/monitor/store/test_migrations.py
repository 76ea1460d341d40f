from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from monitor.errors import UserError
from monitor.store import Database, migrate, schema
from monitor.store.documents import fulltext
from tests.support import samples
from tests.support.needs import sqlite_only


def test_the_known_head_is_the_newest_migration():
    assert ScriptDirectory(str(migrate.SCRIPTS)).get_heads() == [migrate.HEAD]


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_build_the_declared_tables(db):
    def is_declared(name, *_):
        return not (name or "").startswith("document_terms")  # the full-text index has no declaration

    with db.read() as tx:
        context = MigrationContext.configure(tx, opts={"include_name": is_declared})
        assert compare_metadata(context, schema.whole()) == []


def test_processes_that_start_together_migrate_once(monitor):
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(monitor.json, ["status"] * 3))
    assert [answer["documents"] for answer in answers] == [0, 0, 0]


def test_a_newer_schema_is_refused(db, database_url):
    with db.write() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match=r"schema 9999.*Upgrade"):
        Database(database_url)


def test_an_older_database_is_upgraded_with_its_documents(database_url, monkeypatch):
    with monkeypatch.context() as older_release:
        older_release.setattr(migrate, "HEAD", "0001")
        samples.load(Database(database_url), samples.sample(50))
    with Database(database_url).read() as tx:
        assert migrate.revision(tx) == migrate.HEAD
        assert fulltext.newest(tx, ["flood"], 50)


@sqlite_only
def test_a_file_is_copied_before_it_is_upgraded(database_url, monkeypatch):
    with monkeypatch.context() as older_release:
        older_release.setattr(migrate, "HEAD", "0001")
        samples.load(Database(database_url), samples.sample(5))
    Database(database_url)
    copy = f"{database_url}.before-{migrate.HEAD}"
    monkeypatch.setattr(migrate, "HEAD", "0001")
    with Database(copy).read() as tx:
        assert tx.scalar(text("SELECT count(*) FROM documents")) == 5
