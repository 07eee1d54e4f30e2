import logging
import random
import re
from contextlib import closing
from datetime import timedelta

import pytest

from notifier.answers import llm, writing
from notifier.answers.ask import Part, ask
from notifier.errors import NotifierError
from notifier.settings import Settings
from tests.answers.shelf import BATTERY, ENERGY, NOW, PHONE, TOPIC, TREE, stocked
from tests.standins.llm import Fault, LlmStandIn, Raw

QUESTION = "How bad is the battery drain?"


@pytest.fixture
def writer(model):
    with closing(stocked(Settings(**model.settings, llm_calls_per_hour=2))) as library:
        yield library


def test_the_model_writes_from_the_papers_that_would_be_quoted(library, writer, model):
    model.script(f"It falls by 28% [{PHONE}]. Carbon was studied too [{ENERGY}].")
    answer, quoted = ask(writer, TOPIC, QUESTION, NOW), ask(library, TOPIC, QUESTION, NOW)
    assert answer.text == f"It falls by 28%. [{PHONE}]\n\nCarbon was studied too. [{ENERGY}]"
    assert (answer.written, answer.notice, answer.citations) == (True, "", quoted.citations)
    prompt = model.requests[0]["messages"][-1]["content"]
    assert tuple(re.findall(r"(?m)^\[(\S+)\]", prompt)) == quoted.citations
    assert QUESTION in prompt


def test_a_stored_paper_that_was_not_retrieved_cannot_be_cited(writer, model):
    model.script(f"It falls [{PHONE}, {BATTERY}]. Trees cure it [{TREE}].")
    assert ask(writer, TOPIC, QUESTION, NOW).parts == (Part("It falls.", (PHONE,)),)


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("It falls. [ID]", "It falls."),
        ("It falls (arXiv:IDv2).", "It falls."),
        ("It falls [ID][2501.99999] [3].", "It falls."),
        ("It falls [ID](https://example.org/x).", "It falls."),
        ("It falls (https://arxiv.org/abs/ID).", "It falls."),
        ("[ID] shows that it falls.", "arXiv:ID shows that it falls."),
        ("<think>Or [2501.99999]?</think>\n- It **falls** [ID].", "It falls."),
        ("See [this](https://example.org/a_(b)) [ID].", "See this."),
        ("See it ![](http://example.org/p.png) www.example.org example.org/x [ID].", "See it."),
        ("It falls...example.org/x fast [ID].", "It falls... fast."),
        ("It falls to 1234.5678 [ID].", "It falls to 1234.5678."),
        ("Mail us a@example.org (HTTPS://example.org) [ID].", "Mail us."),
        ("It \x1b\u202efalls in [0, 1] with llama.cpp [ID].", "It falls in [0, 1] with llama.cpp."),
        ("<b>It</b> falls <!channel> [ID].", "<b>It</b> falls <!channel>."),  # doors escape it
    ],
)
def test_a_reply_becomes_plain_text_without_links(reply, text):
    parts = writing.parts_of(reply.replace("ID", PHONE), [PHONE])
    assert parts == [Part(text.replace("ID", PHONE), (PHONE,))]


def test_no_reply_keeps_a_link_or_a_foreign_id_or_runs_long():
    pieces = ["[", "]", "(", ")", " ", ". ", "\n", "**", "`", "http", "://", ":", "//", "www."]
    pieces += ["example", ".org", PHONE, TREE, "[1]", "\ue000", "\u200b", "Word " * 90, "2607."]
    draw = random.Random(2)
    for _ in range(1500):
        parts = writing.parts_of("".join(draw.choices(pieces, k=draw.randint(1, 60))), [PHONE])
        text = "\n".join(part.text for part in parts)
        assert {i for part in parts for i in part.ids} <= {PHONE}
        assert not re.search(rf"://|\bwww\.example|\ue000|(?<![\w.]){TREE}(?!\d)", text)
        assert len(text) <= writing.MAX_ANSWER + writing.MAX_PARTS


@pytest.mark.parametrize(
    ("fate", "cause"),
    [
        (401, "NOTIFIER_LLM_API_KEY"),
        (429, "quota"),
        (500, "answered 500"),
        (Raw(b"<html>"), "holds no text"),
        (Raw(b'{"choices": [{"message": {"content": null}}]}'), "holds no text"),
        (Raw(b"[" * 100_000), "holds no text"),
        (Raw(status=307, headers={"Location": "/v1/chat/completions"}), "Redirects"),
        (Fault.DROP, "cannot be reached"),
        (Fault.HANG, "in time"),
        (Fault.DRIP, "in time"),
        (Fault.FLOOD, "over 256 KB"),
        ("Trust me.", "cited none"),
        (f"Invented [{TREE}].", "cited none"),
    ],
)
def test_a_failure_falls_back_to_quotations_with_a_notice(
    library, writer, model, caplog, monkeypatch, fate, cause
):
    if cause == "in time":
        monkeypatch.setattr(llm, "TIMEOUT", 0.3)
    caplog.set_level(logging.DEBUG)
    model.script(fate)
    answer = ask(writer, TOPIC, QUESTION, NOW)
    assert answer.parts == ask(library, TOPIC, QUESTION, NOW).parts
    assert not answer.written
    assert "quotes the papers instead" in answer.notice
    assert cause in caplog.text
    assert model.key not in caplog.text + repr(answer)
    assert len(model.paths) == 1


def test_a_key_that_the_model_repeats_is_not_shown(writer, model):
    model.script(f"The key is {model.key} [{PHONE}].")
    answer = ask(writer, TOPIC, QUESTION, NOW)
    assert answer.written
    assert model.key not in answer.text


def test_the_model_may_say_that_there_is_no_answer(writer, model):
    model.script("NO_ANSWER")
    answer = ask(writer, TOPIC, QUESTION, NOW)
    assert "no answer" in answer.text
    assert (answer.citations, answer.notice) == ((), "")


def test_the_model_is_not_called_without_papers(writer, model):
    assert ask(writer, TOPIC, "How do I bake sourdough?", NOW).citations == ()
    assert model.paths == []


def test_calls_are_limited_by_the_hour(writer, model):
    answers = [ask(writer, TOPIC, QUESTION, NOW + timedelta(minutes=m)) for m in (0, 1, 59, 60)]
    assert [answer.written for answer in answers] == [True, True, False, True]
    assert "hourly limit" in answers[2].notice
    assert answers[2].citations
    assert len(model.paths) == 3


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_check_takes_the_url_as_people_paste_it(model, ending):
    llm.check(Settings(**model.settings | {"llm_url": model.url + ending}))
    assert len(model.requests) == 1


def test_a_local_server_needs_no_key_or_model():
    with LlmStandIn(key=None, model=None) as local:
        llm.check(Settings(llm_url=local.url))
        assert len(local.requests) == 1


@pytest.mark.parametrize("name", ["llm_api_key", "llm_model"])
def test_check_names_the_wrong_setting_but_not_its_value(model, name):
    with pytest.raises(NotifierError, match=name.upper()) as raised:
        llm.check(Settings(**model.settings | {name: "mistyped"}))
    assert "mistyped" not in str(raised.value)
