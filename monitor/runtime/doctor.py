"""`monitor doctor`: tries each thing that the service depends on. It contacts only what the settings name."""

import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta
from typing import Literal, NamedTuple

from pydantic import SecretStr

from bmm.model_files import ModelFileError
from bmm.posts import Post
from monitor import settings as configuration
from monitor.clock import now
from monitor.discovery import delivery
from monitor.errors import Unavailable, UserError
from monitor.pipeline.predictor import Predictor
from monitor.settings import Settings
from monitor.sources import collection
from monitor.sources.flickr.api import check_key
from monitor.store import Database, Outage, cause, state
from monitor.store.database import DatabaseFault
from monitor.store.documents import backlog
from monitor.store.models import models, retrains
from monitor.store.operations import dead_letters, outbox, space

LEAST_FREE_BYTES = 1_000_000_000
OUTBOX_PATIENCE = timedelta(minutes=5)

State = Literal["ok", "warning", "fault"]
Verdict = tuple[State, str]


class Finding(NamedTuple):
    subject: str
    state: State
    text: str


def examine() -> Iterator[Finding]:
    """Goes on after a fault, as far as the other checks do not depend on it."""
    try:
        settings = configuration.load()
    except UserError as error:
        yield Finding("settings", "fault", f"{str(error).rstrip('.')}. Mend it in the environment or monitor.toml.")
        return
    yield Finding("settings", *_settings(settings))
    db = None
    try:
        db = Database(settings.database)
        yield Finding("database", *_database(db))
    except UserError as error:
        yield Finding("database", "fault", str(error))
    except (DatabaseFault, OSError) as error:
        on_server = not settings.database.startswith("sqlite")
        remedy = "that the server runs, and MONITOR_DATABASE_URL" if on_server else "the file, its rights and the disk"
        yield Finding("database", "fault", f"It cannot be used: {cause(error).rstrip('.?')}. Check {remedy}.")
        db = None
    for subject, check in (("broker", _broker), ("encoder", _encoder), ("alerts", _alerts)):
        yield _finding(subject, check, settings)
    if db:
        yield _finding("flickr key", lambda: ("ok", check_key(db, settings)))
        for subject, inspect in (("collection", _collection), ("model", _model), ("queues", _queues)):
            yield _finding(subject, inspect, db)


def _finding(subject: str, check: Callable[..., Verdict], *arguments: object) -> Finding:
    try:
        return Finding(subject, *check(*arguments))
    except (UserError, *Outage) as error:
        return Finding(subject, "fault", cause(error))


def _settings(settings: Settings) -> Verdict:
    file = settings.home / "monitor.toml"
    holds_secret = any(isinstance(getattr(settings, name), SecretStr) for name in configuration.read_file(file))
    if holds_secret and file.stat().st_mode & stat.S_IROTH and settings.home.stat().st_mode & stat.S_IXOTH:
        return "warning", f"Other users can read the secrets in {file}. Run chmod 600 on it."
    return "ok", f"Read from the environment and {file}." if file.exists() else "Read from the environment."


def _database(db: Database) -> Verdict:
    with db.write() as tx:
        state.put(tx, "examined_at", now().isoformat())
        text = f"{db} takes writes, and holds {space.size(tx) / 1e6:,.1f} MB."
    if db.file and (free := shutil.disk_usage(db.file).free) < LEAST_FREE_BYTES:
        return "warning", f"{text} Only {free / 1e6:,.0f} MB are free. Make room, or lower the keep_* settings."
    return "ok", text


def _broker(settings: Settings) -> Verdict:
    if not settings.kafka_servers:
        return "ok", "Not used: documents wait in the database."
    from monitor.runtime.kafka.lag import LagProbe

    try:
        with closing(LagProbe(settings)) as probe:
            lag = sum(position.lag for position in probe.measure().values())
    except Unavailable as error:
        return "fault", f"{str(error).rstrip('.')}. Check that it runs, and the MONITOR_KAFKA_* settings."
    return "ok", f"Kafka at {settings.kafka_servers} answers. Messages waiting for a worker: {lag:,}."


def _encoder(settings: Settings) -> Verdict:
    if not settings.image_encoder:
        return "ok", "Not used: images are described by the built-in features."
    from bmm.vision.encoder import Encoder, EncoderError

    try:
        Encoder.find(settings.image_encoder).load()
    except EncoderError as error:
        return "fault", f"It cannot be used: {str(error).rstrip('.')}. Correct MONITOR_IMAGE_ENCODER, or unset it."
    return "ok", f"{settings.image_encoder} loads."


def _alerts(settings: Settings) -> Verdict:
    targets = delivery.check(settings)
    return "ok", f"Sent to {', '.join(targets)}." if targets else "Shown in the console. alert_urls sends them on."


def _collection(db: Database) -> Verdict:
    with db.read() as tx:
        health = collection.health(tx)
    if health.state == "failing":
        return "fault", f"Nothing gets through: {health.trouble}. Check the network and the feeds' addresses."
    if health.state == "stopped":
        why = f" Its last error was: {health.trouble}" if health.trouble else ""
        return "warning", f"No process collects now. Start `monitor run --flickr` or `monitor ingest`.{why}"
    return "ok", f"Running ({health.mode})." if health.state == "running" else "Off. `monitor run --flickr` starts it."


def _model(db: Database) -> Verdict:
    with db.read() as tx:
        live, last = models.live(tx), retrains.last_finished(tx)
    if live:
        try:
            Predictor.load(db, live.id).classifier.predict_proba([Post(title="a trial")])
        except ModelFileError as error:
            return "fault", f"Model {live.id} is damaged: {error}. Run `monitor models rollback` or `monitor retrain`."
    if last and last.outcome == "failed":
        return "fault", f"The last retrain failed: {last.reason.rstrip('.')}. Mend that, then run `monitor retrain`."
    if live is None:
        return "warning", "There is none yet. Import labelled documents or add an event, then run `monitor retrain`."
    if live.tainted:
        return "fault", f"Model {live.id} trained on documents that were forgotten. Run `monitor retrain`."
    if last and last.outcome == "refused" and last.model_id != live.id:
        return "warning", f"Model {live.id} works, but a newer one was refused. {last.reason} Check recent labels."
    return "ok", f"Model {live.id} loads and answers."


def _queues(db: Database) -> Verdict:
    with db.read() as tx:
        waiting, letters, unsent_since = backlog.size(tx), dead_letters.count(tx), outbox.oldest(tx)
    if unsent_since and now() - unsent_since > OUTBOX_PATIENCE:
        return "warning", f"Nothing was sent to Kafka since {unsent_since:%Y-%m-%d %H:%M} UTC. Start `monitor worker`."
    if letters:
        return "warning", f"There are dead letters ({letters:,}). `monitor dead-letters list` gives their causes."
    return "ok", f"Documents waiting for the model: {waiting:,}."
