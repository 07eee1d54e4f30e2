from contextlib import ExitStack

import pytest

from tests.web.site import Site, install


@pytest.fixture
def open_site(tmp_path, small_catalogue):
    """Call it with settings to get a running site."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(install(tmp_path, **settings))


@pytest.fixture
def site(open_site) -> Site:
    return open_site()


@pytest.fixture(params=["sqlite", "postgres"])
def any_site(request, open_site) -> Site:
    if request.param == "sqlite":
        return open_site()
    return open_site(database_url=request.getfixturevalue("postgres").new_database())
