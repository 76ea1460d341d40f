"""The dashboards and alert rules, against a real Prometheus, PostgreSQL and Kafka. Nothing here renders a panel."""

import json
import math
import re
import subprocess
import time
from contextlib import closing, suppress
from itertools import combinations, count

import httpx
import psycopg
import pytest
import yaml

from monitor import metrics
from monitor.events import tracking
from monitor.runtime.kafka.publisher import Publisher
from tests.support import postgresql, prometheus, samples
from tests.support.cli import CHECKOUT
from tests.support.flickr import Flickr
from tests.support.needs import postgresql_only
from tests.support.trained import train
from tests.support.waiting import free_port, wait_for

GRAFANA = CHECKOUT / "deploy" / "grafana"
DASHBOARDS = [json.loads(file.read_text()) for file in sorted(GRAFANA.glob("dashboards/*.json"))]
TARGETS = [target for board in DASHBOARDS for panel in board["panels"] for target in panel["targets"]]
GROUPS = yaml.safe_load((prometheus.SHIPPED / "rules.yml").read_text())["groups"]
RULES = {rule["alert"]: rule["expr"] for group in GROUPS for rule in group["rules"]}
RUNBOOK = (CHECKOUT / "docs" / "runbook.md").read_text()
TOKEN = "a token for the metrics"

MACROS = {  # as Grafana expands them
    r"\$__timeFilter\((.+?)\)": r"\1 BETWEEN now() - interval '7 days' AND now()",
    r"\$__timeGroupAlias\((.+?), \$__interval\)": r'floor(extract(epoch from \1) / 3600) * 3600 AS "time"',
    r"\$event": "'1','2','3'",
}


@pytest.mark.servers
def test_promtool_fires_each_rule_and_each_has_a_runbook_entry():
    prometheus.promtool("test", "rules", prometheus.SHIPPED / "rules_test.yml")
    cases = yaml.safe_load((prometheus.SHIPPED / "rules_test.yml").read_text())["tests"]
    fired = {check["alertname"] for case in cases for check in case["alert_rule_test"] if check.get("exp_alerts")}
    assert fired == set(RULES) == set(re.findall(r"^### (Monitor\w+)$", RUNBOOK, re.MULTILINE))


@pytest.mark.servers
def test_the_shipped_configuration_is_valid():
    prometheus.promtool("check", "config", "--syntax-only", prometheus.SHIPPED / "prometheus.yml")


def test_the_runbook_lists_every_metric():
    declared = [each for name, each in vars(metrics).items() if name.isupper() and name != "SECONDS"]
    names = {each.name if isinstance(each, metrics.Figure) else each.describe()[0].name for each in declared}
    assert names == set(re.findall(r"^\| `(monitor_\w+?)(?:_total)?`", RUNBOOK, re.MULTILINE))


def test_panels_do_not_overlap_and_name_provisioned_sources():
    sources = yaml.safe_load((GRAFANA / "provisioning" / "datasources" / "monitor.yml").read_text())["datasources"]
    provisioned = [{"type": source["type"], "uid": source["uid"]} for source in sources]
    for board in DASHBOARDS:
        assert all(panel["datasource"] in provisioned for panel in board["panels"])
        for one, other in combinations(board["panels"], 2):
            assert one["id"] != other["id"]
            assert cells(**one["gridPos"]).isdisjoint(cells(**other["gridPos"])), (one["title"], other["title"])


@postgresql_only
def test_every_panel_has_data_from_the_running_product(monitor, db, settings, kafka, database_url, tmp_path):
    train(db, settings, n=800, end=time.time())
    tracking.edit(db, samples.EVENTS[0], "someone", query="flood")
    port, seeds = free_port(), count(1)
    options = {"port": port, "kafka_servers": kafka.servers, "metrics_token": TOKEN, "flickr_background_per_hour": 0}
    with (
        Flickr() as flickr,
        monitor.running("run", "--flickr", **options, **flickr.settings),
        prometheus.scraping([port], TOKEN, tmp_path) as ask,
        closing(Publisher(settings.model_copy(update=options))) as publisher,
        as_grafana(database_url) as grafana,
    ):
        flickr.add("A flood", image=True)
        empty = TARGETS

        def has_data(target):
            if "rawSql" in target:
                return grafana.execute(expanded(target["rawSql"])).fetchall()
            found = ask("query", query=target["expr"].replace("$__rate_interval", "1m"))["result"]
            return any(math.isfinite(float(series["value"][1])) for series in found)

        def stream_and_look():
            nonlocal empty
            rows = samples.sample(20, seed=next(seeds), end=time.time(), days=0.001)
            publisher.publish([row.document for row in rows])
            time.sleep(1)
            empty = [target for target in empty if not has_data(target)]
            return not empty

        with suppress(AssertionError):
            wait_for(stream_and_look)
        assert empty == []
        assert all(grafana.execute(each["query"]).fetchall() for b in DASHBOARDS for each in b["templating"]["list"])

        for selector in set(re.findall(r"monitor_\w+(?:\{.*?\})?", " ".join(RULES.values()))):
            wait_for(lambda selector=selector: ask("query", query=selector)["result"], selector)
        assert {rule["health"] for group in ask("rules")["groups"] for rule in group["rules"]} == {"ok"}
        prometheus.promtool("check", "metrics", stdin=httpx.get(f"http://127.0.0.1:{port}/metrics", timeout=60).text)


def as_grafana(database_url):
    """A connection with no more rights than Grafana gets."""
    command = [postgresql.programs() / "psql", "--file", CHECKOUT / "deploy" / "grafana-role.sql", database_url]
    subprocess.run(command, env={"GRAFANA_DATABASE_PASSWORD": "unused"}, check=True)
    return psycopg.connect(database_url, user="grafana", autocommit=True)


def expanded(query):
    for macro, expansion in MACROS.items():
        query = re.sub(macro, expansion, query)
    return query


def cells(x, y, w, h):
    assert x + w <= 24
    return {(column, row) for column in range(x, x + w) for row in range(y, y + h)}
