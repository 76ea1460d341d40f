"""Tracked events, and what people and models say belongs to them."""

from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text

from monitor.store.schema.columns import Moment, Serial, document_column, metadata

events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),  # 0 is `none`
    Column("name", Text, nullable=False, unique=True),
    Column("query", Text),
    Column("notes", Text, nullable=False),
    Column("starts_at", Moment),
    Column("ends_at", Moment),
    Column("latitude", Double),
    Column("longitude", Double),
    Column("radius_km", Double),
    Column("created_at", Moment, nullable=False),
    Column("closed_at", Moment),
    Column("merged_into", Integer),
)

former_names = Table(  # so that a file imported again after a rename finds its event
    "former_names",
    metadata,
    Column("name", Text, primary_key=True),
    Column("event_id", Integer, ForeignKey("events.id"), nullable=False),
)

labels = Table(  # append-only
    "labels",
    metadata,
    Column("id", Serial, primary_key=True),
    document_column(),
    Column("event_id", Integer, ForeignKey("events.id"), nullable=False),
    Column("origin", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("retracts", BigInteger),  # a row that sets this takes an earlier label back, and is no label itself
    Index(None, "document_pk"),
    Index(None, "actor", "id"),
    sqlite_autoincrement=True,
)

current_labels = Table(  # derived from `labels`: the one that counts, with merges followed
    "current_labels",
    metadata,
    document_column(primary_key=True),
    Column("label_id", BigInteger, nullable=False),
    Column("event_id", Integer, nullable=False),
    Column("origin", Text, nullable=False),
    Index(None, "event_id", "origin"),
)

results = Table(
    "results",
    metadata,
    document_column(primary_key=True),
    Column("event_id", Integer, nullable=False),
    Column("probability", Double, nullable=False),
    Column("basis", Text, nullable=False),  # `model`, or the origin of the label that stands over it
    Column("predicted_event_id", Integer),  # the model's own answer, whatever the label
    Column("predicted_probability", Double),
    Column("model_id", Integer),
    Column("activation", Integer, nullable=False),  # orders models in time, rollbacks included; 0 before the first
    Column("revision", Integer, nullable=False),
    Column("posted_at", Moment, nullable=False),
    Column("decided_at", Moment, nullable=False),
    Index(None, "event_id", "posted_at", "document_pk"),
)

totals = Table(  # results counted by the hour; they outlive the documents
    "totals",
    metadata,
    Column("event_id", Integer, primary_key=True, autoincrement=False),
    Column("hour", Moment, primary_key=True),
    Column("documents", Integer, nullable=False),
    Column("expected", Double, nullable=False),  # sum of probabilities: how many are likely to be right
)

event_names = Table(  # what analysts said about the names that a model learns
    "event_names",
    metadata,
    Column("event_id", Integer, ForeignKey("events.id"), primary_key=True, autoincrement=False),
    Column("name", Text, primary_key=True),
    Column("belongs", Boolean, nullable=False),
)

spot_checks = Table(  # the documents of one check share its `drawn_at`
    "spot_checks",
    metadata,
    Column("event_id", Integer, ForeignKey("events.id"), primary_key=True, autoincrement=False),
    Column("drawn_at", Moment, primary_key=True),
    document_column(primary_key=True),
    Column("model_id", Integer),
    Column("belongs", Boolean),  # null until it is judged
    Index(None, "document_pk"),
)
