import random
import re
from dataclasses import replace

import pytest
from lxml import html as lxml_html

from notifier.channels import wording
from notifier.channels.email.render import render
from notifier.digests.views import Entry, Notice, Tag
from tests.email.samples import HOME, LINKS, MOMENTUM, SENTENCE, card, digest, section

HOSTILE = "<gap><img src=x>\"'&amp; {{ 7 }} https://evil.example.org/"


def page(mail):
    return lxml_html.fromstring(mail.html)


def words(mail):
    return " ".join(" ".join(page(mail).body.itertext()).split())


def links(mail):
    return {a.text_content(): a.get("href") for a in page(mail).iter("a")}


def accounted_for(text):
    """Invented papers that are named, plus those that a line counts."""
    counts = re.findall(r"([\d,]+) more papers?", text)
    return len(set(re.findall(r"Paper (\d+):", text))) + sum(
        int(n.replace(",", "")) for n in counts
    )


def test_both_parts_show_every_element_of_the_header_and_the_card():
    mail = render(digest(section([card()], more=170), note="These are invented.", first=True))
    assert mail.subject == "171 new papers: RL for Language Models"
    for expected in (
        "RL: Reinforcement Learning",
        "36 papers in the last four weeks, up 71% on the four weeks before.",
        "Jul 17, 2026 · cs.LG",
        card().title,
        SENTENCE.strip(),
        "Ana Lazić, Bo Example, Cy Example +4",
        "Example University · Example Institute +1",
        "Language Model Tag 5",
        "Why: “reinforcement learning”, “LLM”",
        "Also matches: Reasoning",
        "170 more",
        "These are invented.",
        "your first digest",
        "every Monday at 08:00 (Europe/Berlin)",
        wording.ACKNOWLEDGEMENT,
    ):
        assert expected in words(mail)
        assert expected in mail.text
    for label, url in {
        card().title: "https://arxiv.org/abs/2607.00001",
        "PDF": "https://arxiv.org/pdf/2607.00001",
        "Code": "https://example.org/code/1",
        "Topic page": f"{HOME}/topics/rl-for-language-models",
        "Ask about this topic": f"{HOME}/topics/rl-for-language-models#ask",
        "More like this": f"{LINKS.feedback}?more=2607.00001",
        "Not relevant": f"{LINKS.feedback}?less=2607.00001",
        "170 more papers →": f"{LINKS.web_copy}#section-1",
        "Manage follows": LINKS.manage,
        "Unsubscribe": LINKS.unsubscribe,
    }.items():
        assert links(mail)[label] == url
        assert f"{url}\n" in mail.text
    assert mail.html.index(LINKS.manage) < mail.html.index("<h1")


def test_an_abstract_is_shortened_at_a_sentence():
    shown = page(render(digest())).xpath("//h3/following-sibling::p")[0].text
    assert shown.endswith("sparse rewards.")
    assert 200 < len(shown) < 600


def test_the_chart_has_a_bar_a_week_and_tells_unknown_from_none():
    cells = page(render(digest())).xpath("//table[@role='img']//td")
    bars = [re.search(r"(\d+)px (\w+)", cell[0].get("style")).groups() for cell in cells]
    assert [style for _, style in bars] == ["dotted"] * 2 + ["solid"] * 10
    assert [int(height) for height, _ in bars[2:]] == [10, 1, 13, 20, 17, 20, 27, 23, 30, 40]
    assert (cells[0].get("title"), cells[-1].get("title")) == ("Apr 28: not known", "Jul 14: 12")


@pytest.mark.parametrize("weeks", [(None,) * 12, (0,) * 12])
def test_an_empty_history_still_has_its_sentence(weeks):
    momentum = replace(MOMENTUM, weeks=weeks)
    assert momentum.sentence in words(render(digest(section([card()], momentum=momentum))))


def test_a_shared_card_carries_only_its_readers_links_and_reasons():
    shared = card()
    render(digest(section([shared])))
    theirs = replace(section(), entries=(Entry(shared, ("rollout",)),))
    urls = dict.fromkeys(("unsubscribe", "manage", "web_copy", "feedback"), f"{HOME}/other")
    mail = render(digest(theirs, links=replace(LINKS, **urls)))
    for part in (mail.html, mail.text):
        assert LINKS.feedback.rpartition("/")[2] not in part
        assert "“rollout”" in part
        assert "Also matches" not in part


def test_only_topics_ask_for_feedback():
    mail = render(digest(section([card()], kind="author", slug=None, momentum=None)))
    assert not re.search("/feedback/|Momentum|#ask", mail.html + mail.text)


def test_without_a_public_url_the_rest_is_listed_and_no_link_is_dead():
    mail = render(digest(section(map(card, range(10)), more=170, rest=170), links=None))
    assert {url.split("/")[2] for url in links(mail).values()} == {"arxiv.org", "example.org"}
    for part in (words(mail), mail.text):
        assert len(set(re.findall(r"Paper (\d+):", part))) == 180
        assert "170 more papers:" in part
        assert "follows.toml" in part


def test_listed_titles_give_way_before_cards():
    mail = render(digest(section(map(card, range(20)), more=5000, rest=2000), links=None))
    assert 89_000 < len(mail.html.encode()) < 90_000
    assert mail.html.count("Language Model Tag 5") == 20
    assert "5,000 more papers, starting with:" in words(mail)
    assert "notifier search" in words(mail)


def test_invented_papers_have_no_links():
    invented = card(url=None, pdf_url=None, code_url=None)
    mail = render(digest(section([invented]), links=None))
    assert links(mail) == {}
    assert "None" not in mail.html + mail.text


def test_text_from_papers_and_people_stays_text():
    hostile = card(
        title=HOSTILE,
        abstract=HOSTILE,
        authors=(HOSTILE,),
        affiliations=(HOSTILE,),
        tags=(Tag(HOSTILE, '"><img>'),),
        code_url="javascript:alert(1)",
    )
    first = section([hostile], name=HOSTILE, acronyms=(("X", HOSTILE),))
    second = replace(first, entries=(Entry(hostile, (HOSTILE,), (HOSTILE,)),))
    notice = Notice(HOSTILE, (HOSTILE,), (HOSTILE, "javascript:alert(1)"), HOSTILE)
    for mail in (render(digest(first, second, note=HOSTILE, schedule=HOSTILE)), render(notice)):
        assert not re.search("<img|<gap", mail.html)
        assert all(url.startswith((HOME, "https://arxiv.org/")) for url in links(mail).values())
        assert HOSTILE in words(mail)


@pytest.mark.parametrize("follows", [1, 5, 20])
def test_twenty_cards_fit_in_full(follows):
    each = 20 // follows
    sections = [section(map(card, range(n * each, (n + 1) * each)), more=9) for n in range(follows)]
    mail = render(digest(*sections))
    assert len(mail.html.encode()) < 90_000
    for element in ("Language Model Tag 5", "Example University", "Not relevant"):
        assert mail.html.count(element) == 20


@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize(("follows", "each"), [(1, 100), (5, 20), (100, 1), (200, 1)])
def test_a_huge_digest_is_not_clipped_and_names_every_paper(follows, each, linked):
    crowd = ("A. Member of a Collaboration",) * 3000
    cards = [card(n, authors=crowd) for n in range(100)]
    sections = [section(cards[n * each :][:each], f"Topic {n}", more=3) for n in range(follows)]
    message = digest(*sections, links=LINKS if linked else None)
    mail = render(message)
    assert len(mail.html.encode()) < 90_000
    assert (LINKS.unsubscribe in mail.html) == linked
    assert f"Topic {follows - 1}" in mail.html
    for part in (words(mail), mail.text):
        assert len(set(re.findall(r"Paper (\d+):", part))) == 100
        assert accounted_for(part) == message.total


@pytest.mark.parametrize("seed", range(8))
def test_counts_stay_true_however_much_must_go(seed):
    chance = random.Random(seed)
    filler = chance.choice(["'", "𝔽", "word "]) * chance.choice([20, 3000])
    cards = [card(n, title=f"Paper {n}: {filler}", abstract=filler) for n in range(150)]
    follows = chance.choice([1, 7, 200, 600])
    sections = [
        section(cards[n::follows], f"{n} {filler}", chance.randrange(1, 2000))
        for n in range(follows)
    ]
    message = digest(*sections, note=filler)
    mail = render(message)
    assert len(mail.html.encode()) < 90_000
    assert LINKS.unsubscribe in mail.html
    body = words(mail).partition("Manage follows")[2]  # past the preheader
    assert accounted_for(body) == accounted_for(mail.text) == message.total


def test_a_notice_has_its_paragraphs_and_its_button():
    mail = render(Notice("Sign in", ("One.\nTwo.",), ("Open", f"{HOME}/a?b=1&c=2"), "For a day."))
    assert links(mail) == {"Open": f"{HOME}/a?b=1&c=2"}
    assert "One.<br>Two." in mail.html
    assert (
        mail.text == f"One.\nTwo.\n\nOpen:\n{HOME}/a?b=1&c=2\n\n-- \nFor a day.\nPaper Notifier\n"
    )
