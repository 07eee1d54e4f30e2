import pytest

from notifier.topics.index import Index


@pytest.fixture
def index(tmp_path):
    return Index(tmp_path / "index")
