from contextlib import ExitStack, closing

import pytest

from tests.standins.mail import settings_from
from tests.world import World


@pytest.fixture
def world_with(settings, smtp, small_catalogue):
    """Makes a world on SQLite, with further settings."""
    with ExitStack() as stack:

        def make(env=None, **others):
            chosen = settings_from(smtp.env | (env or {}), data_dir=settings.data_dir, **others)
            return stack.enter_context(closing(World(chosen, smtp)))

        yield make
