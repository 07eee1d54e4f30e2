"""The schema. Tables are declared with SQLModel and queried in sets through SQLAlchemy Core.

`pk` is always a row number, and `id` is always arXiv's. A change here needs a migration.
"""

from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import JSON, DateTime, Dialect, Index, MetaData, TypeDecorator, UniqueConstraint
from sqlmodel import Field, SQLModel


class Moment(TypeDecorator[datetime]):
    """An aware time, kept as naive UTC so that both databases compare it alike."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# Row numbers are kept in digests, caches and the index, so SQLite must never reuse one.
_NO_REUSE = {"sqlite_autoincrement": True}

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


class _Row(SQLModel):
    metadata = metadata


class State(_Row, table=True):
    """Watermarks, the signing secret, and how each stage last fared."""

    key: str = Field(primary_key=True)
    value: Any = Field(sa_type=JSON, nullable=False)


class Counter(_Row, table=True):
    """Numbers handed out under a row lock, hence in commit order, which sequences are not."""

    name: str = Field(primary_key=True)
    value: int


class Paper(_Row, table=True):
    __table_args__ = (_NO_REUSE,)

    pk: int = Field(primary_key=True)
    id: str = Field(unique=True)
    title: str
    abstract: str
    authors: list[str] = Field(sa_type=JSON)
    categories: str  # separated by spaces, primary first
    comments: str
    affiliations: list[str] = Field(sa_type=JSON)
    affiliations_state: int = Field(default=0, index=True)  # see sources/affiliations.py
    day: date = Field(index=True)
    day_source: int
    version: int
    withdrawn: bool
    seq: int  # the batch in which it became news: first stored, redated or cross-listed
    rev: int = Field(index=True)  # the batch of its last change that matters to matching


class Topic(_Row, table=True):
    """One distinct question put to every paper, however many people follow it."""

    __table_args__ = (_NO_REUSE,)

    pk: int = Field(primary_key=True)
    key: str = Field(unique=True)  # a hash of the spec
    spec: dict[str, Any] = Field(sa_type=JSON)
    slug: str | None = Field(default=None, index=True)  # set for catalogue topics alone
    wanted_on: date  # a topic that nobody follows is dropped some days after this
    matched_rev: int = Field(default=-1, index=True)  # papers up to this rev are matched
    fitted_as: str = ""  # a hash of all that the model was learned from, papers aside
    fitted_size: int | None = Field(default=None, index=True)  # papers stored by then
    fits: int = 0  # how often it was learned; caches of its matches depend on this
    acronyms: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    error: str = ""


class TopicModel(_Row, table=True):
    """Apart from `topic`, whose rows are rewritten every day."""

    __tablename__ = "topic_model"

    topic_pk: int = Field(primary_key=True, foreign_key="topic.pk", ondelete="CASCADE")
    data: bytes


class Match(_Row, table=True):
    """`day` and `seq` are the paper's, copied so that a topic's news is one range scan."""

    __tablename__ = "topic_match"
    __table_args__ = (
        Index("ix_topic_match_news", "topic_pk", "seq"),
        Index("ix_topic_match_paper", "paper_pk"),
        {"sqlite_with_rowid": False},
    )

    topic_pk: int = Field(primary_key=True)
    day: date = Field(primary_key=True)
    paper_pk: int = Field(primary_key=True)
    seq: int
    score: float
    why: str  # terms, separated by "|"


class Subscriber(_Row, table=True):
    """A destination: a mailbox, a Slack user or channel, or an incoming webhook."""

    __table_args__ = (UniqueConstraint("channel", "address"), _NO_REUSE)

    pk: int = Field(primary_key=True)
    uid: str = Field(unique=True)  # random; what signed links name
    channel: str
    address: str
    label: str = ""  # a name to show for a Slack id
    schedule: str
    timezone: str
    max_papers: int
    status: str
    status_reason: str = ""
    listed: str | None = None  # its settings in the follows file
    created_at: datetime = Field(sa_type=Moment)
    revision: int = 0  # counts changes through any door, so that compose does not undo one
    digests: int = 0  # how many were composed
    due_at: datetime | None = Field(default=None, sa_type=Moment, index=True)
    awaits_rev: int | None = Field(default=None, index=True)  # also due once matching passes it
    looked_at: datetime | None = Field(default=None, sa_type=Moment)  # the last compose


class Follow(_Row, table=True):
    """Digests have covered its matches with `seq <= covered_seq` and `day <= covered_day`."""

    __table_args__ = (UniqueConstraint("subscriber_pk", "key"), _NO_REUSE)

    pk: int = Field(primary_key=True)
    subscriber_pk: int = Field(foreign_key="subscriber.pk", ondelete="CASCADE")
    key: str
    kind: str
    name: str
    topic_pk: int = Field(foreign_key="topic.pk", index=True)
    listed: str | None = None  # a hash of its definition in the follows file
    chosen: bool = False  # followed through Slack, the web or a command
    dropped: bool = False  # unfollowed by the person while the file still lists it
    since: date  # the earliest day of a paper that it can be sent
    covered_seq: int | None = None
    covered_day: date


class Outbox(_Row, table=True):
    """A message to deliver and, for a digest, the record of what it covers."""

    __table_args__ = (
        UniqueConstraint("subscriber_pk", "period"),
        Index("ix_outbox_due", "channel", "due_at"),
        _NO_REUSE,
    )

    pk: int = Field(primary_key=True)
    uid: str = Field(unique=True)  # random; the Message-ID, Slack's metadata, the web copy
    kind: str
    subscriber_pk: int | None = Field(default=None, foreign_key="subscriber.pk", ondelete="CASCADE")
    period: int | None = None  # the subscriber's nth digest
    channel: str
    address: str
    state: str = Field(index=True)
    # The next attempt, or the end of the lease. None when there will be no other.
    due_at: datetime | None = Field(sa_type=Moment)
    claims: int = 0  # how often it was claimed; names the current lease
    attempts: int = 0  # the claims that count towards giving up
    doubts: int = 0  # the attempts with an unknown outcome
    detail: str = ""
    provider_id: str = ""
    progress: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    created_at: datetime = Field(sa_type=Moment)
    finished_at: datetime | None = Field(default=None, sa_type=Moment)
    papers: int = 0  # how many it covers
    last_paper_pk: int = 0  # the highest among them
    content: dict[str, Any] = Field(sa_type=JSON)
    covered: bytes = b""  # their pks, section by section, as little-endian int32


class Tombstone(_Row, table=True):
    """A keyed hash of a deleted address, so that the follows file cannot bring it back."""

    hash: str = Field(primary_key=True)


class Throttle(_Row, table=True):
    """Uses of something limited, in a window that ends at `expires_at`."""

    key: str = Field(primary_key=True)
    expires_at: datetime = Field(sa_type=Moment, index=True)
    count: int


states = metadata.tables["state"]
counters = metadata.tables["counter"]
papers = metadata.tables["paper"]
topics = metadata.tables["topic"]
topic_models = metadata.tables["topic_model"]
matches = metadata.tables["topic_match"]
subscribers = metadata.tables["subscriber"]
follows = metadata.tables["follow"]
outbox = metadata.tables["outbox"]
tombstones = metadata.tables["tombstone"]
throttles = metadata.tables["throttle"]
