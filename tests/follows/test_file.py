import random
import re
from pathlib import Path

import pytest

from notifier.errors import InputError
from notifier.follows.file import Listed, read_follows
from notifier.follows.schedule import DEFAULT, Schedule
from notifier.topics.spec import TopicSpec

MANUAL = Path(__file__).parents[2] / "docs" / "follows.md"
ADA = '[[subscriber]]\nemail = "ada@example.org"\n'
FILE = """\
[defaults]
timezone = "Europe/Berlin"
max_papers = 10

[[subscriber]]
email = "ada@example.org"
topics = ["Speculative Decoding", "Efficient inference"]
authors = ["Zoë Example", { name = "Y. Wang", categories = ["cs.CL"] }]
categories = ["cs.DL", "cs.IR"]

[[subscriber]]
slack = "#ml-papers"
schedule = "daily 09:00"
topics = ["Gaussian Splatting"]

[[topic]]
name = "Efficient inference"
include = ["KV cache"]
examples = ["2607.15810"]
"""


def read(text, encoding="utf-8"):
    Path("follows.toml").write_bytes(text.encode(encoding))
    return read_follows("follows.toml")


def mistakes(text):
    with pytest.raises(InputError) as caught:
        read(text)
    return str(caught.value).splitlines()


def names(listed):
    return [spec.name for spec in listed.follows]


def test_subscribers_get_their_defaults_and_definitions():
    file = read(FILE)
    defined = TopicSpec("Efficient inference", include=("KV cache",), examples=("2607.15810",))
    adas = (
        TopicSpec("Speculative Decoding"),
        defined,
        TopicSpec("Zoë Example", "author"),
        TopicSpec("Y. Wang", "author", categories=("cs.CL",)),
        TopicSpec("cs.DL", "category"),
        TopicSpec("cs.IR", "category"),
    )
    labs = (TopicSpec("Gaussian Splatting"),)
    assert file.subscribers == [
        Listed("email", "ada@example.org", Schedule.parse(DEFAULT), "Europe/Berlin", 10, adas),
        Listed("slack", "#ml-papers", Schedule.parse("daily 9"), "Europe/Berlin", 10, labs),
    ]
    assert (file.topics, file.warnings) == ([defined], [])


def test_without_defaults_a_digest_is_weekly_in_utc():
    [ada] = read(ADA + 'topics = ["RAG"]').subscribers
    assert (str(ada.schedule), ada.timezone, ada.max_papers) == (DEFAULT, "UTC", 20)


def test_the_example_in_the_manual_is_clean():
    file = read(re.search(r"```toml\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1])
    assert (len(file.subscribers), file.warnings) == (2, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_a_word_processor_reads_the_same(encoding):
    typeset = re.sub(r'"(.*?)"', r"“\1”", FILE).replace(" ", "\u00a0").replace("\n", "\r\n")
    assert read(typeset, encoding) == read(FILE)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("[defaults]", "version = 1\n[Default]"),
        ("[[subscriber]]\nslack", "[[ Subscribers ]]\nSLACK"),
        ("[[topic]]", "[topic]"),
        ("topics", "Topic"),
        ("max_papers = 10", 'Max-Papers = " 10 "'),
        ("max_papers = 10", "max_papers = 10.0"),
        ('timezone = "Europe/Berlin"', 'time_zone = "europe/berlin "'),
        ('email = "ada@example.org"', 'E-Mail = "Ada <ADA@example.org>"\nslack = ""'),
        ('["cs.DL", "cs.IR"]', '"cs.dl, cs.IR"'),
        ('["cs.DL", "cs.IR"]', '["cs.DL; cs.IR", "", "cs.dl"]'),
        ('["Gaussian Splatting"]', '" Gaussian  Splatting"'),
        ('["Gaussian Splatting"]', '["Gaussian Splatting", "gaussian splatting"]'),
        ('["Gaussian Splatting"]', '"""\n  Gaussian Splatting\n  Gaussian Splatting\n"""'),
        ('"Efficient inference"]', '"EFFICIENT  Inference "]'),
        ('"Zoë Example"', '"Zoë Example", "zoe example"'),
        ('["2607.15810"]', "[2607.15810]"),
        ('["2607.15810"]', "2607.15810"),
        ('["2607.15810"]', '"arXiv:2607.15810v3"'),
    ],
)
def test_a_file_as_typed_reads_like_a_clean_one(clean, typed):
    assert clean in FILE
    assert read(FILE.replace(clean, typed)) == read(FILE)


def test_all_mistakes_come_at_once_with_their_lines_and_suggestions():
    text = (
        FILE.replace("Berlin", "Berlinn")
        .replace('topics = ["Gauss', 'topcs = ["Gauss')
        .replace('["cs.DL", "cs.IR"]', '[\n  "cs.DL",\n  "cs.XX",\n]')
    )
    zone, category, key = mistakes(text)
    assert re.match(r'follows.toml, line 2: "Europe/Berlinn" .* mean "Europe/Berlin"', zone)
    assert re.match(r"follows.toml, line 11: .cs\.XX. .* Did you mean cs", category)
    assert key == 'follows.toml, line 17: Unknown key "topcs". Did you mean "topics"?'


@pytest.mark.parametrize(
    ("lines", "fix"),
    [
        ('colour = "red"', "Here you can use: email"),
        ('exclude = ["survey"]', "under a [[topic]]"),
        ("[[subscribr]]", 'Did you mean "subscriber"'),
        ("[[subscriber]]\ntopics = 'RAG'", "no address"),
        ("[[topic]]\ninclude = 'RAG'", "no name"),
        ('Email = "bob@"', "not an email address"),
        ('schedule = "weekly mnday"', 'did you mean "monday"'),
        ("schedule = 09:00:00", "date or time"),
        ('tz = "UTC"\ntimezone = "Asia/Tokyo"', "set twice"),
        ("max_papers = 0", "from 1 to 100"),
        ("max_papers = 101", "from 1 to 100"),
        ("max_papers = 1.000", "from 1 to 100"),
        ("max_papers = true", "true or false"),
        ("max_papers = 0x" + "f" * 5000, "too many digits"),
        (f"topics = {['RAG'] * 10_001}", "more than 10,000 items"),
        ('topics = [["RAG"]]', "has a list"),
        ('topics = [{ name = "RAG" }]', "[[topic]] of its own"),
        ('topics = ["?"]', "no letter or digit"),
        ('topics = "RAG, Agents"', '["RAG", "Agents"] for several, or ["RAG, Agents"] for one'),
        ('authors = "Example, Grace"', "one item or several"),
        ('authors = ["Ada Example and Bob Example"]', "more than one author"),
        ('authors = [{ categories = "cs.CL" }]', "no name"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_once(lines, fix):
    [message] = mistakes(f"{ADA}{lines}\n")
    assert re.match(r"follows.toml, line [34]: ", message)
    assert fix in message


def test_keys_before_any_header_are_sent_to_their_place():
    email, topics = mistakes('email = "ada@example.org"\ntopics = ["RAG", "Agents"]')
    assert "under a [[subscriber]]" in email
    assert "under a [[subscriber]]" in topics


def test_a_comma_inside_brackets_belongs_to_the_name():
    file = read(ADA + 'topics = ["Vision, fast", "RAG"]\nauthors = ["Example, Grace, Jr."]')
    assert names(file.subscribers[0]) == ["Vision, fast", "RAG", "Example, Grace, Jr."]
    assert file.warnings == []


def test_a_definition_confirms_a_name_with_a_comma():
    file = read(ADA + 'topics = "Vision, fast"\n[[topic]]\nname = "Vision, fast"')
    assert (names(file.subscribers[0]), file.warnings) == (["Vision, fast"], [])


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        ('authors = ["Y. Wang"]', "flood"),
        ('topics = ["RAG, Agents"]', "read as one topic"),
        ('topics = ["RAG”, “Agents", "Robots"]', 'write ["RAG", "Agents"]'),
        ('authors = ["Ada Example, Bob Example"]', "read as one author"),
        ('topics = ["Fast inferense"]\n[[topic]]\nname = "Fast inference"', '"Fast inference"?'),
    ],
)
def test_a_doubtful_follow_is_kept_with_a_warning(lines, warning):
    file = read(ADA + lines)
    [found] = file.warnings
    assert found.startswith("follows.toml, line 3: ")
    assert warning in found
    assert file.subscribers[0].follows


def test_an_address_listed_twice_is_one_subscriber():
    file = read(
        '[[subscriber]]\nemail = "ada@example.org, bob@example.org"\nslack = "#lab"\n'
        'topics = ["RAG"]\nauthors = [{ name = "Y. Wang", category = "cs.CL" }]\n'
        '[[subscriber]]\nemail = "ADA@example.org"\nschedule = "daily"\n'
        'topics = ["rag", "Agents"]\nauthors = [{ name = "Y Wang", category = "cs.CV" }]\n'
    )
    ada, bob, lab = file.subscribers
    assert (names(ada), ada.schedule.kind) == (["RAG", "Y. Wang", "Agents"], "daily")
    assert ada.follows[1].categories == ("cs.CL", "cs.CV")
    assert (names(bob), bob.schedule.kind) == (["RAG", "Y. Wang"], "weekly")
    assert (lab.address, lab.follows) == ("#lab", bob.follows)
    [warning] = file.warnings
    assert "line 6: ada@example.org is listed above with another schedule" in warning


def test_two_definitions_of_a_topic_must_agree():
    again = FILE + FILE[FILE.index("[[topic]]") :]
    assert read(again) == read(FILE)
    assert "defined twice" in mistakes(again + 'exclude = ["survey"]')[0]


def test_a_webhook_is_never_shown():
    url = "https://hooks.example.org/hunter2"
    entry = f'[[subscriber]]\nslack_webhook = "{url}"\n'
    file = read(entry + entry + "max_papers = 5")
    assert (file.subscribers[0].channel, file.subscribers[0].address) == ("webhook", url)
    assert len(file.warnings) == 2
    assert "hunter2" not in repr(file)
    for key in ("email", "slack", "schedule", "timezone"):
        assert "hunter2" not in mistakes(f'[[subscriber]]\nwebhook = "{url}"\n{key} = "{url}"')[0]


@pytest.mark.parametrize("text", ["", " \r\n\t", "\ufeff", "\u200b\n"])
def test_an_empty_file_is_broken(text):
    assert "the file is empty" in mistakes(text)[0]


def test_a_file_of_comments_lists_nobody():
    file = read("# Nobody yet.\n")
    assert file.subscribers == []
    assert "lists nobody" in file.warnings[0]


def test_a_later_format_is_refused_as_such():
    [message] = mistakes("version = 2\n[[reader]]\n")
    assert "only version = 1" in message


def test_the_follow_limit_counts_every_listing_of_an_address():
    full = ADA + f"topics = {[f'Topic {n}' for n in range(200)]}\n"
    assert len(read(full).subscribers[0].follows) == 200
    assert "201 follows" in mistakes(full + 'categories = "cs.CL"')[0]
    assert "201 follows" in mistakes(full + ADA + 'categories = "cs.CL"')[0]


def test_a_flood_of_mistakes_is_cut_short():
    found = mistakes('[[subscriber]]\nemail = "ada"\n' * 500)
    assert (len(found), found[-1]) == (101, "There are more; mend these first.")


def damaged(rng):
    """The file with a few random cuts, insertions and values of the wrong type."""
    pieces = [*"[]{}=,.\"'“”#\n\\ \u00a0\x7fé", '"""', "[[topic]]\n", "[subscriber.topics]\n"]
    values = ["1", "nan", "true", "[]", "{}", '""', "[[1]]", "[{}]", "2026-07-20", "{ name = 1 }"]
    text = FILE
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text))
        if rng.random() < 0.5:
            text = text[:at] + rng.choice([*pieces, ""]) + text[at + rng.choice([0, 1, 9]) :]
        else:
            text = text[:at] + re.sub("= .*", f"= {rng.choice(values)}", text[at:], count=1)
    return text


def test_a_damaged_file_is_read_or_refused_with_a_line():
    rng = random.Random(1)
    refusals = []
    for _ in range(1500):
        try:
            read(damaged(rng))
        except InputError as error:
            refusals.extend(str(error).split("\n"))
    assert len(refusals) > 500
    assert [line for line in refusals if not re.match(r"follows.toml, line \d+: ", line)] == []
