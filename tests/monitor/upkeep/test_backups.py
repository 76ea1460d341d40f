"""`monitor backup` and `monitor restore`, with SQLite's backup API and the real pg_dump and pg_restore."""

import stat

import pytest

from monitor.errors import UserError
from monitor.store import Database
from monitor.upkeep import backups
from tests.support import person, samples, tables
from tests.support.cli import Monitor
from tests.support.trained import catch_up, results, train


def restore(db, settings, file, replace=True):
    return backups.restore(db, settings, file, "someone", lambda *_: None, replace=replace)


def test_a_backup_of_a_running_monitor_restores_into_a_new_database(monitor, db, settings, tmp_path, request):
    handler = train(db, settings, images=0.1)
    samples.load(db, samples.sample(50, seed=1, labelled=False))
    catch_up(handler)
    file, new = tmp_path / "monday.backup", samples.write(tmp_path / "new.jsonl", samples.sample(20, seed=2))
    with monitor.running("run"):
        monitor("backup", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    elsewhere = {} if db.file else {"database_url": request.getfixturevalue("postgresql_server").new_database()}
    other = Monitor(tmp_path / "other", **elsewhere)
    other("restore", file)
    assert other("export").stdout == monitor("export").stdout
    assert other("classify", new).stdout == monitor("classify", new).stdout
    other("import", new)
    other("run", "--until-idle")
    assert len(other.lines("export")) == 270


def test_what_was_forgotten_since_the_backup_stays_forgotten(monitor, db, settings, tmp_path):
    samples.load(db, person.rows())
    train(db, settings)
    backups.make(db, tmp_path / "monday.backup", "someone")
    assert "monday.backup" in monitor("forget", "--owner", person.OWNER).stdout
    samples.load(db, samples.sample(10, seed=1))

    assert restore(db, settings, tmp_path / "monday.backup") == 6
    assert tables.holding(db, person.NEEDLES) == set()
    assert len(results(db)) == 200
    if db.file:
        with db.read() as tx:
            assert tx.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
    assert samples.load(db, person.rows())["forgotten"] == 6


def test_nothing_is_overwritten_by_mistake_or_by_a_bad_file(db, settings, tmp_path):
    samples.load(db, samples.sample(300))
    file, cut, other = tmp_path / "monday.backup", tmp_path / "cut.backup", tmp_path / "notes.txt"
    backups.make(db, file, "someone")
    samples.load(db, samples.sample(5, seed=1))
    cut.write_bytes(file.read_bytes()[: file.stat().st_size * 9 // 10])
    other.write_text("not a backup")

    with pytest.raises(UserError, match="exists already"):
        backups.make(db, file, "someone")
    with pytest.raises(UserError, match=r"Cannot write .*No such file"):
        backups.make(db, tmp_path / "missing" / "monday.backup", "someone")
    with pytest.raises(UserError, match="--replace"):
        restore(db, settings, file, replace=False)
    for bad, cause in ((other, "not a backup"), (cut, "damaged|could not read"), (tmp_path / "gone", "No such file")):
        with pytest.raises(UserError, match=cause):
            restore(db, settings, bad)
    running = Database(settings.database)
    with pytest.raises(UserError, match="in use"):
        restore(db, settings, file)
    running.close()
    assert samples.load(db, samples.sample(5, seed=1))["unchanged"] == 5
