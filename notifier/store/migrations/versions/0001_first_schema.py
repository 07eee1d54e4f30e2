"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "counter",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_counter"),
    )
    op.create_table(
        "paper",
        sa.Column("pk", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("abstract", sa.String(), nullable=False),
        sa.Column("authors", sa.JSON(), nullable=False),
        sa.Column("categories", sa.String(), nullable=False),
        sa.Column("comments", sa.String(), nullable=False),
        sa.Column("affiliations", sa.JSON(), nullable=False),
        sa.Column("affiliations_state", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("day_source", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("seq", sa.Integer(), nullable=False),
        sa.Column("rev", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("pk", name="pk_paper"),
        sa.UniqueConstraint("id", name="uq_paper_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_paper_affiliations_state", "paper", ["affiliations_state"])
    op.create_index("ix_paper_day", "paper", ["day"])
    op.create_index("ix_paper_rev", "paper", ["rev"])
    op.create_table(
        "state",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_state"),
    )
    op.create_table(
        "subscriber",
        sa.Column("pk", sa.Integer(), nullable=False),
        sa.Column("uid", sa.String(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("address", sa.String(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("schedule", sa.String(), nullable=False),
        sa.Column("timezone", sa.String(), nullable=False),
        sa.Column("max_papers", sa.Integer(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("status_reason", sa.String(), nullable=False),
        sa.Column("listed", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("digests", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("awaits_rev", sa.Integer(), nullable=True),
        sa.Column("looked_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("pk", name="pk_subscriber"),
        sa.UniqueConstraint("channel", "address", name="uq_subscriber_channel_address"),
        sa.UniqueConstraint("uid", name="uq_subscriber_uid"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_subscriber_awaits_rev", "subscriber", ["awaits_rev"])
    op.create_index("ix_subscriber_due_at", "subscriber", ["due_at"])
    op.create_table(
        "throttle",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_throttle"),
    )
    op.create_index("ix_throttle_expires_at", "throttle", ["expires_at"])
    op.create_table(
        "tombstone",
        sa.Column("hash", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("hash", name="pk_tombstone"),
    )
    op.create_table(
        "topic",
        sa.Column("pk", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("slug", sa.String(), nullable=True),
        sa.Column("wanted_on", sa.Date(), nullable=False),
        sa.Column("matched_rev", sa.Integer(), nullable=False),
        sa.Column("fitted_as", sa.String(), nullable=False),
        sa.Column("fitted_size", sa.Integer(), nullable=True),
        sa.Column("fits", sa.Integer(), nullable=False),
        sa.Column("acronyms", sa.JSON(), nullable=False),
        sa.Column("error", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("pk", name="pk_topic"),
        sa.UniqueConstraint("key", name="uq_topic_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_topic_fitted_size", "topic", ["fitted_size"])
    op.create_index("ix_topic_matched_rev", "topic", ["matched_rev"])
    op.create_index("ix_topic_slug", "topic", ["slug"])
    op.create_table(
        "topic_match",
        sa.Column("topic_pk", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("paper_pk", sa.Integer(), nullable=False),
        sa.Column("seq", sa.Integer(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("why", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("topic_pk", "day", "paper_pk", name="pk_topic_match"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_topic_match_news", "topic_match", ["topic_pk", "seq"])
    op.create_index("ix_topic_match_paper", "topic_match", ["paper_pk"])
    op.create_table(
        "follow",
        sa.Column("pk", sa.Integer(), nullable=False),
        sa.Column("subscriber_pk", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("topic_pk", sa.Integer(), nullable=False),
        sa.Column("listed", sa.String(), nullable=True),
        sa.Column("chosen", sa.Boolean(), nullable=False),
        sa.Column("dropped", sa.Boolean(), nullable=False),
        sa.Column("since", sa.Date(), nullable=False),
        sa.Column("covered_seq", sa.Integer(), nullable=True),
        sa.Column("covered_day", sa.Date(), nullable=False),
        sa.ForeignKeyConstraint(
            ["subscriber_pk"], ["subscriber.pk"], name="fk_follow_subscriber_pk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["topic_pk"], ["topic.pk"], name="fk_follow_topic_pk"),
        sa.PrimaryKeyConstraint("pk", name="pk_follow"),
        sa.UniqueConstraint("subscriber_pk", "key", name="uq_follow_subscriber_pk_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_follow_topic_pk", "follow", ["topic_pk"])
    op.create_table(
        "outbox",
        sa.Column("pk", sa.Integer(), nullable=False),
        sa.Column("uid", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("subscriber_pk", sa.Integer(), nullable=True),
        sa.Column("period", sa.Integer(), nullable=True),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("address", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("claims", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("doubts", sa.Integer(), nullable=False),
        sa.Column("detail", sa.String(), nullable=False),
        sa.Column("provider_id", sa.String(), nullable=False),
        sa.Column("progress", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.Column("papers", sa.Integer(), nullable=False),
        sa.Column("last_paper_pk", sa.Integer(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.Column("covered", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["subscriber_pk"], ["subscriber.pk"], name="fk_outbox_subscriber_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_outbox"),
        sa.UniqueConstraint("subscriber_pk", "period", name="uq_outbox_subscriber_pk_period"),
        sa.UniqueConstraint("uid", name="uq_outbox_uid"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_outbox_due", "outbox", ["channel", "due_at"])
    op.create_index("ix_outbox_state", "outbox", ["state"])
    op.create_table(
        "topic_model",
        sa.Column("topic_pk", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["topic_pk"], ["topic.pk"], name="fk_topic_model_topic_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("topic_pk", name="pk_topic_model"),
    )
