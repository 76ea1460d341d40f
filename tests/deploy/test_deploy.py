"""The files in deploy/, as far as they can be checked with no container engine and no running systemd."""

import os
import re
import shutil
import subprocess
import sys

import psycopg
import pytest
import yaml

from monitor import settings
from tests.support.cli import CHECKOUT
from tests.support.needs import need, postgresql_only, sqlite_only

DEPLOY = CHECKOUT / "deploy"


def test_systemd_accepts_the_units(tmp_path):
    need(shutil.which("systemd-analyze"), "systemd is not installed")
    units = shutil.copytree(DEPLOY / "systemd", tmp_path / "units")
    for unit in units.glob("*.service"):  # it insists that the program exists
        unit.write_text(unit.read_text().replace("/opt/bmm-monitor/bin/monitor", f"{sys.executable} -m monitor"))

    def complaints():
        command = ["systemd-analyze", "verify", "--recursive-errors=no", *units.glob("*.service")]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, [line for line in done.stderr.splitlines() if "bmm-monitor" in line]

    assert complaints() == (0, [])
    with next(units.glob("*.d/common.conf")).open("a") as common:
        common.write("Misspelt=yes\n")
    assert len(complaints()[1]) == len(list(units.glob("*.service"))), "the common part must reach every unit"


@sqlite_only
def test_the_compose_file_names_real_commands_settings_and_files(monitor, monkeypatch, tmp_path):
    text = re.sub(r"\$\{(\w+):\?.*\}", r"secret-value-of-\1", (DEPLOY / "compose.yaml").read_text())
    services = yaml.safe_load(re.sub(r"\$\{\w+:-\}", '""', text))["services"]
    roles = {name: service for name, service in services.items() if "build" in service}
    assert set(roles) == {"serve", "worker", "retrainer", "ingest"}
    for role in roles.values():
        monitor(*role["command"], "--help")
        monkeypatch.setattr(os, "environ", role["environment"] | {"MONITOR_HOME": str(tmp_path)})
        assert settings.load().kafka_servers == "kafka:9092"
        monkeypatch.undo()
    mounted = [volume.split(":")[0] for service in services.values() for volume in service.get("volumes", ())]
    copied = re.findall(r"^COPY (\w.*) \S+$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    sources = [DEPLOY / path for path in mounted if path.startswith(".")]
    sources += [CHECKOUT / name for line in copied for name in line.split()]
    assert [path for path in sources if not path.exists()] == []


@postgresql_only
def test_grafanas_database_user_reads_counts_and_no_text(db, database_url):
    for _ in range(2):
        command = ["psql", database_url, "--quiet", "--file", DEPLOY / "grafana-role.sql"]
        subprocess.run(command, env=os.environ | {"GRAFANA_DATABASE_PASSWORD": "it's"}, check=True)
    with psycopg.connect(database_url.replace("monitor@", "grafana@"), autocommit=True) as grafana:
        assert grafana.execute("SELECT count(latitude) FROM documents JOIN results ON pk = document_pk").fetchone()
        for forbidden in ("SELECT owner FROM documents", "SELECT * FROM tokens", "DELETE FROM results"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                grafana.execute(forbidden)
