"""Keep the names that analysts add or strike out, and their spot checks."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "event_names",
        sa.Column("event_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("belongs", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"], name="event_names_event_id_fkey"),
        sa.PrimaryKeyConstraint("event_id", "name", name="event_names_pkey"),
    )
    op.create_table(
        "spot_checks",
        sa.Column("event_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("drawn_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column(
            "document_pk", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False, nullable=False
        ),
        sa.Column("model_id", sa.Integer()),
        sa.Column("belongs", sa.Boolean()),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"], name="spot_checks_event_id_fkey"),
        sa.ForeignKeyConstraint(
            ["document_pk"], ["documents.pk"], name="spot_checks_document_pk_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("event_id", "drawn_at", "document_pk", name="spot_checks_pkey"),
    )
    op.create_index("spot_checks_document_pk_index", "spot_checks", ["document_pk"])
