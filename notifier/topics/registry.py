"""One row per distinct topic, so that matching costs the same for one follower or thousands."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from datetime import date, timedelta
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from notifier.store.sql import one_of, upsert
from notifier.store.tables import follows, matches, topics
from notifier.topics.catalogue import Catalogue, Entry
from notifier.topics.names import name_key
from notifier.topics.spec import TopicSpec

_GRACE = timedelta(days=2)  # so that no topic is dropped under a follow that is being made
_DEFAULTS = {field.name: field.default for field in fields(TopicSpec)}


def to_json(spec: TopicSpec) -> dict[str, Any]:
    """Defaults are left out, so a new field changes no stored hash."""
    values = ((name, getattr(spec, name)) for name in _DEFAULTS)
    return {name: value for name, value in values if value != _DEFAULTS[name]}


def from_json(data: Mapping[str, Any]) -> TopicSpec:
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in data.items()}
    return TopicSpec(**values)


def fingerprint(*parts: Any) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def entry_of(spec: TopicSpec, catalogue: Catalogue) -> Entry | None:
    return catalogue.find(spec.name) if spec.kind == "topic" else None


def resolved(spec: TopicSpec, catalogue: Catalogue) -> TopicSpec:
    """The spec with what the catalogue knows of its name. What the person wrote comes first."""
    if (entry := entry_of(spec, catalogue)) is None:
        return spec
    base = entry.spec
    return replace(
        spec,
        name=base.name,
        aliases=base.aliases,
        description=spec.description or base.description,
        include=base.include + spec.include,
        exclude=base.exclude + spec.exclude,
        categories=spec.categories or base.categories,
        examples=base.examples + spec.examples,
    )


def key_of(spec: TopicSpec, catalogue: Catalogue) -> str:
    """Equal for specs that differ only in spelling or by an alias."""
    name = (entry_of(spec, catalogue) or spec).name
    return fingerprint(to_json(replace(spec, name=name_key(name))))


def ensure(
    conn: Connection, specs: Iterable[TopicSpec], catalogue: Catalogue, today: date
) -> dict[TopicSpec, int]:
    """The row of each spec. The next match stage fills in those that are new."""
    keys = {spec: key_of(spec, catalogue) for spec in set(specs)}
    wanted = one_of(conn, topics.c.key, keys.values())
    touched = update(topics).where(wanted).values(wanted_on=today).returning(topics.c.key)
    known = set(conn.scalars(touched))
    fresh = {
        key: to_json(replace(spec, name=(entry_of(spec, catalogue) or spec).name))
        for spec, key in keys.items()
        if key not in known
    }
    if fresh:
        rows = [{"key": key, "spec": fresh[key], "wanted_on": today} for key in sorted(fresh)]
        conn.execute(upsert(conn, topics).on_conflict_do_nothing(), rows)
    pks = {row.key: row.pk for row in conn.execute(select(topics.c.key, topics.c.pk).where(wanted))}
    return {spec: pks[key] for spec, key in keys.items()}


def publish(conn: Connection, catalogue: Catalogue, today: date) -> None:
    """Give the catalogue's topics, and no others, the slug that makes a topic a tag."""
    slugs = {TopicSpec(entry.name): entry.slug for entry in catalogue.entries}
    pks = ensure(conn, slugs, catalogue, today)
    conn.execute(update(topics).where(topics.c.slug.is_not(None)).values(slug=None))
    rows = [{"row": pk, "slug": slugs[spec]} for spec, pk in pks.items()]
    conn.execute(update(topics).where(topics.c.pk == bindparam("row")), rows)


def drop_unwanted(conn: Connection, today: date) -> None:
    unwanted = delete(topics).where(
        topics.c.slug.is_(None),
        topics.c.wanted_on < today - _GRACE,
        ~exists().where(follows.c.topic_pk == topics.c.pk),
    )
    gone = conn.scalars(unwanted.returning(topics.c.pk)).all()
    conn.execute(delete(matches).where(one_of(conn, matches.c.topic_pk, gone)))
