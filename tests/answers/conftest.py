import pytest

from tests.answers.shelf import stocked
from tests.standins.llm import LlmStandIn


@pytest.fixture
def library(settings):
    library = stocked(settings)
    yield library
    library.close()


@pytest.fixture
def model():
    with LlmStandIn() as standin:
        yield standin
