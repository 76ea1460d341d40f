from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from monitor.errors import UserError
from monitor.store import Database, migrate, schema
from monitor.store.documents import fulltext
from monitor.store.operations import snapshots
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


def test_a_backup_of_an_older_schema_is_restored_over_todays(database_url, monitor, monkeypatch, tmp_path):
    with monkeypatch.context() as older_release:
        older_release.setattr(migrate, "HEAD", "0002")
        old = Database(database_url)
        samples.load(old, samples.sample(50))
        snapshots.save(old, tmp_path / "old.backup")
        old.close()
    monitor("import", samples.write(tmp_path / "more.jsonl", samples.sample(20, seed=1)))
    whole = (tmp_path / "old.backup").read_bytes()
    (tmp_path / "cut.backup").write_bytes(whole[: len(whole) - 2000])
    monitor("restore", tmp_path / "cut.backup", "--replace", status=1)
    assert monitor.json("status")["documents"] == 70
    monitor("restore", tmp_path / "old.backup", "--replace")
    assert monitor.json("status")["documents"] == 50
    assert monitor.json("events", "show", samples.EVENTS[0])["spot_check"] is None


def test_no_other_user_can_read_the_database_or_its_copy(monkeypatch, tmp_path):
    url = f"sqlite:///{tmp_path / 'monitor.db'}"
    with monkeypatch.context() as older_release:
        older_release.setattr(migrate, "HEAD", "0002")
        Database(url).close()
    assert (tmp_path / "monitor.db").stat().st_mode & 0o777 == 0o600
    (tmp_path / "monitor.db").chmod(0o644)
    samples.load(Database(url), samples.sample(5))
    holding_data = [file for file in tmp_path.glob("monitor.db*") if file.suffix != ".lock"]
    assert len(holding_data) >= 4
    assert not [file for file in holding_data if file.stat().st_mode & 0o007]


def test_too_old_an_sqlite_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(UserError, match=r"3\.35 is needed"):
        Database(f"sqlite:///{tmp_path / 'monitor.db'}")
