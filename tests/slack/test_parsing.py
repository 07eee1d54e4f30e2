import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notifier.errors import InputError
from notifier.slackapp.parsing import MAX_COMMAND, VERBS, Command, parse
from notifier.slackapp.replies import help_reply, say
from tests.standins import slack_limits as limits

fuzz = settings(derandomize=True, database=None, deadline=None, max_examples=400)


def read(text):
    return parse(text, "/papers", "U0ADA", "C0HERE")


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("", Command("help")),
        ("—help", Command("help")),
        ("?", Command("help")),
        ("  FOLLOW\u00a0 “RL for LLMs”  HERE ", Command("follow", "RL for LLMs", True)),
        ("/papers follow RAG in this channel", Command("follow", "RAG", True)),
        ("follow RAG —here", Command("follow", "RAG", True)),
        ("follow RAG <!here>", Command("follow", "RAG", True)),
        ("follow RAG in <#C0HERE|>", Command("follow", "RAG", True)),
        ("follow RAG for <@U0ADA|ada>", Command("follow", "RAG")),
        ("follow “you are here”", Command("follow", "you are here")),
        ("follow the ionosphere", Command("follow", "the ionosphere")),
        ("follow Q&amp;A, k&lt;n, &amp;lt;", Command("follow", "Q&A, k<n, &lt;")),
        ("follow <http://llama.cpp|llama.cpp>", Command("follow", "llama.cpp")),
        ("follow *Black Holes*", Command("follow", "Black Holes")),
        ("follow &lt;Black Holes&gt;", Command("follow", "Black Holes")),
        ("subscribe Alzheimer’s", Command("follow", "Alzheimer's")),
        ("follow Author ‘Grace O’Neil’", Command("follow", "Grace O'Neil", kind="author")),
        ("follow authorship attribution", Command("follow", "authorship attribution")),
        ('follow "author profiling"', Command("follow", "author profiling")),
        ("follow category <http://cs.CL|cs.CL> here", Command("follow", "cs.CL", True, "category")),
        ("follow cs.cl", Command("follow", "cs.cl", kind="category")),
        ("follow category theory", Command("follow", "category theory")),
        ("follow topic modeling", Command("follow", "topic modeling")),
        ("why <https://arxiv.org/abs/1|A title>", Command("why", "https://arxiv.org/abs/1")),
        ("schedule weekly mon 9am here", Command("schedule", "weekly mon 9am", True)),
        ("ask “RAG” what is new here", Command("ask", '"RAG" what is new here')),
        ("List Here", Command("list", here=True)),
    ],
)
def test_commands_are_read_as_people_type_them(text, command):
    assert read(text) == command


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("folow RAG", "Did you mean /papers follow"),
        ("follow here", "Say what to follow"),
        ("follow author", "follow author Grace"),
        ("pause RAG", "Nothing was changed"),
        ("unfollow RAG <#C0OTHER|other>", "only your own"),
        ("follow RAG for <@U0BOB>", "only your own"),
        ("follow " + "x" * MAX_COMMAND, "longer than 4,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


PIECES = [*VERBS, *" \n\u200b\ud800<>|&\"'“”’*_`:#@İſ", "here", " here", "author ", "category "]
PIECES += [
    "<!channel>",
    "<#C0HERE|x>",
    "<http://a.b|",
    "&amp;",
    "&lt;",
    "cs.CL",
    "@here",
    "/papers",
]
SOUP = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)


@fuzz
@given(st.sampled_from(["", *VERBS]), SOUP)
def test_any_text_gives_a_command_or_a_harmless_reply(verb, rest):
    try:
        command = read(f"{verb} {rest}")
        assert command.verb in VERBS
        assert command.argument or not VERBS[command.verb]
        reply = say(command.argument)
    except InputError as error:
        reply = help_reply("/papers", str(error))
    (message,) = reply.messages()
    assert limits.problems(message["blocks"]) == limits.pings(message) == []
    assert limits.links(message) == []


@fuzz
@given(
    st.from_regex(r"[a-zé]([a-zé&<>;#*_.-]| (?=[a-z])){0,20}[a-z]", fullmatch=True), st.booleans()
)
def test_a_quoted_topic_survives_slacks_escaping(topic, here):
    text = f"follow “{html.escape(topic, quote=False)}”{' here' * here}"
    assert read(text) == Command("follow", topic, here)
