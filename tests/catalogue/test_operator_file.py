import pytest

from notifier.errors import InputError
from notifier.topics.catalogue import load
from notifier.topics.spec import TopicSpec


@pytest.fixture
def file(tmp_path):
    return tmp_path / "catalogue.toml"


def test_an_operator_adds_a_topic_in_a_file_as_people_save_it(file):
    text = """[[Topic]]
    Name = " Sourdough  Baking"
    aliases = ["Levain"]
    include = "starter culture"
    exclude = ["survey"]
    categories = "q-bio, CS.cv"
    examples = ["arXiv:2607.15810v2"]
    """
    file.write_text(text, encoding="utf-16", newline="\r\n")
    catalogue = load(file)
    assert len(catalogue.entries) == len(load().entries) + 1
    assert catalogue.by_slug("sourdough-baking").spec == TopicSpec(
        "Sourdough Baking",
        aliases=("Levain",),
        include=("starter culture",),
        exclude=("survey",),
        categories=("q-bio", "cs.CV"),
        examples=("2607.15810",),
    )
    assert load().find("Levain") is None


def test_the_operators_names_win_over_shipped_ones(file):
    file.write_text('[[topic]]\nname = "black hole"\n[[topic]]\nname = "MoE"\nfield = "Ours"')
    catalogue = load(file)
    assert catalogue.find("Black Holes").name == "black hole"
    assert catalogue.by_slug("black-holes") is None
    assert catalogue.find("moe").field == "Ours"
    assert catalogue.find("Mixture-of-Experts").spec.aliases == ()


def test_the_file_is_read_again_only_when_it_changes(file):
    file.write_text("")
    first = load(file)
    assert load(file) is first
    assert first.stamp == load().stamp
    file.write_text('[[topic]]\nname = "Ours"')
    assert load(file).find("ours")
    assert load(file).stamp != first.stamp


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[topic]]\nname = "A"\nalias = ["B"]', r"topic 1 \('A'\).*Did you mean 'aliases'"),
        ('[[topic]]\nname = "A"\n[[topic]]\nfield = "B"', "topic 2: it has no name"),
        ('[[topic]]\nname = "A"\ncategories = ["cs.XX"]', "topic 1.*cs.XX"),
        ('[[topic]]\nname = "A"\nexamples = [2607.15810]', "Put it in quotes"),
        ('[[topic]]\nname = "A"\n[[topic]]\nname = "B"\naliases = ["a"]', "topic 2.*already names"),
        ('[[topc]]\nname = "A"', "'topc' is not known"),
        ('topic = ["A"]', r"write \[\[topic\]\]"),
        ("[[topic]]\nname = ", "line 2"),
    ],
)
def test_a_mistake_is_named_with_its_place(file, text, message):
    file.write_text(text)
    with pytest.raises(InputError, match=message) as caught:
        load(file)
    assert str(file) in str(caught.value)


def test_a_missing_file_names_the_setting(file):
    with pytest.raises(InputError, match="NOTIFIER_CATALOGUE_FILE"):
        load(file)
