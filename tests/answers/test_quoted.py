import json
import random
from contextlib import closing
from dataclasses import replace

import pytest

from notifier.answers.ask import MAX_QUESTION, ask
from notifier.answers.question import read_question
from notifier.answers.ranking import rank
from notifier.errors import InputError
from notifier.store import papers
from notifier.topics.spec import TopicSpec
from tests.answers.shelf import ENERGY, MOE, NOW, PAPERS, PHONE, TOPIC, TREE, paper, stocked
from tests.processes import notifier


def test_the_answering_sentence_is_quoted_readably_and_cited(any_settings):
    with closing(stocked(any_settings)) as library:
        answer = ask(library, TOPIC, "Does it reduce battery drain on smartphones?", NOW)
        assert ask(library, TOPIC, "What is new?", NOW).citations == (PHONE,)
    assert answer.citations[0] == PHONE
    assert set(answer.citations) <= {PHONE, ENERGY}  # not the better match from another topic
    assert f"We cut battery drain by 28% on a smartphone. [{PHONE}]" in answer.text
    assert [part.ids for part in answer.parts] == [(), *((i,) for i in answer.citations)]
    assert (answer.written, answer.notice) == (False, "")


@pytest.mark.parametrize(
    ("question", "cited"),
    [
        ("Does it work on phones?", [PHONE]),
        ("Has anyone tried MoE?", [MOE]),
        ("Anything on draft trees?", [TREE]),
        ("battery drain last month", [ENERGY]),
        ("Battery drain, THIS WEEK?", [PHONE]),
        ("What is new this week?", [PHONE]),
        ("What's new in speculative decoding?", [PHONE]),
        ("Summarise last week's papers", [TREE]),
        ("How many papers came out in July?", [PHONE, TREE, MOE]),
        ("What is speculative decoding?", [PHONE]),
        (f"What does https://arxiv.org/abs/{ENERGY}v2 say?", [ENERGY]),
    ],
)
def test_a_question_finds_its_papers_and_no_padding(library, question, cited):
    assert sorted(ask(library, TOPIC, question, NOW).citations) == sorted(cited)


def test_an_overview_gives_the_count_the_days_and_each_papers_claim(library):
    lead, quote = ask(library, TOPIC, "What happened last week?", NOW).parts
    assert lead.text == "This topic has 1 paper from Jul 13, 2026 to Jul 19, 2026:"
    assert quote.text.startswith("We present speculative decoding with wide draft trees.")


def test_this_week_on_a_monday_without_papers_is_the_last_seven_days(library):
    monday = NOW.replace(day=20)
    answer = ask(library, TOPIC, "What is new this week?", monday)
    assert answer.citations == (TREE,)
    assert "from Jul 14, 2026 to Jul 20, 2026" in answer.text
    assert ask(library, TOPIC, "What is new today?", monday).citations == ()


def test_a_sentence_that_leans_on_the_one_before_brings_it_along(library):
    text = ask(library, TOPIC, "What raises the acceptance rate?", NOW).parts[1].text
    assert text.endswith("wide draft trees. They raise the acceptance rate.")


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("How do I bake sourdough bread?", "no answer"),
        ("Do lithium anodes help the drafter?", "no answer"),
        ("Is it watermarked?", "no answer"),  # that paper is announced after NOW
        ("What is new today?", "no papers on this topic on Jul 22, 2026"),
        ("What does 2607.00006 say?", "2607.00006 is not among"),
        ("电池消耗是多少", "no answer"),
    ],
)
def test_it_says_when_the_papers_hold_no_answer(library, question, said):
    answer = ask(library, TOPIC, question, NOW)
    assert said in answer.text
    assert answer.citations == ()


def test_a_partial_match_is_offered_with_a_reservation(library):
    answer = ask(library, TOPIC, "Carbon, acceptance and experts?", NOW)
    assert answer.text.startswith("I found no direct answer")
    assert answer.citations


def test_a_topic_without_papers_says_so(library):
    assert "no papers on this topic yet" in ask(library, TopicSpec("Axions"), "Mass?", NOW).text


def test_a_revised_or_withdrawn_paper_is_not_found_by_its_old_words(library):
    assert ask(library, TOPIC, "carbon", NOW).citations == (ENERGY,)
    revised = replace(PAPERS[2], abstract="We price speculative decoding.", version=2)
    papers.upsert(library.db, [revised, replace(PAPERS[1], withdrawn=True, version=2)])
    assert ask(library, TOPIC, "carbon", NOW).citations == ()
    assert ask(library, TOPIC, "trees", NOW).citations == ()


def test_words_that_keep_company_elsewhere_break_a_tie(library):
    texts = ["Latency of tumour screening.", "Latency of chess openings."]
    texts += ["Mammograms for tumour screening."] * 5
    papers.upsert(library.db, [paper(f"2605.{n:05}", (5, 1), "A", t) for n, t in enumerate(texts)])
    with library.db.read() as conn:
        tumour, chess = sorted(papers.pks_of(conn, ["2605.00000", "2605.00001"]).values())

    def first(text):
        question = read_question(text, frozenset(), NOW.date())
        return rank(library.index(), question, [tumour, chess], 5).papers[0].pk

    assert (first("latency"), first("latency of mammograms")) == (chess, tumour)


@pytest.mark.parametrize("question", ["", " \n", "???", "\x00", "a" * (MAX_QUESTION + 1)])
def test_an_empty_or_overlong_question_is_refused(library, question):
    with pytest.raises(InputError, match=r"empty|Shorten it to 500"):
        ask(library, TOPIC, question, NOW)


def test_any_question_gets_an_answer_or_a_clear_error(library):
    pieces = "in since last past 0 31 9999 2026 2026-13 May week years ago the draft İ ſ \\ $ % '"
    pieces = [*pieces.split(), "\ud800", "between", "and", "battery", "<b>", "days", "Monday"]
    draw, answered = random.Random(5), 0
    for _ in range(60):
        question = " ".join(draw.choices(pieces, k=draw.randint(1, 8)))
        try:
            answer = ask(library, TOPIC, question, NOW)
        except InputError:
            continue
        answered += 1
        assert answer.text
        assert set(answer.citations) <= {PHONE, TREE, ENERGY, MOE}
    assert answered > 30


def test_the_command_prints_text_or_json_alone(library, model):
    def run(*args, **options):
        return notifier("ask", TOPIC.name, *args, "--now", NOW, **options)

    assert f"https://arxiv.org/abs/{PHONE}" in run("smartphone", "battery").stdout
    model.script(503)
    done = run("smartphone battery", "--json", env=model.env)
    assert "quotes the papers instead" in done.stderr
    printed = json.loads(done.stdout)
    assert (list(printed), printed["citations"][0]) == (["answer", "citations"], PHONE)
    run(" ", status=2)
