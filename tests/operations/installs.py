"""Running commands against a world, and opening a world on a database that exists."""

import json
from itertools import count

from sqlalchemy import select

from notifier.store.tables import metadata
from tests.processes import notifier
from tests.world import MONDAY, World


def env_of(world):
    url = world.settings.database_url
    return world.mailbox.env | {
        "NOTIFIER_DATA_DIR": world.settings.data_dir,
        "NOTIFIER_DATABASE_URL": url.get_secret_value() if url else "",
    }


def command(world, *args, now=MONDAY, status=0):
    return notifier(*args, "--now", now, env=env_of(world), status=status)


def command_json(world, *args, **options):
    return json.loads(command(world, *args, "--json", **options).stdout)


def rows_of(db):
    """Every row of every table, in order."""
    with db.read() as conn:
        return {
            name: [tuple(row) for row in conn.execute(select(table).order_by(*table.primary_key))]
            for name, table in metadata.tables.items()
        }


class Reopened(World):
    """Stores nothing of its own, and numbers new papers apart from the old."""

    def _begin(self):
        self._numbers, self._read = count(5000), len(self.mailbox.messages)
