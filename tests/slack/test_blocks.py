import gzip
import json
import random
from dataclasses import replace
from datetime import date

import pytest

from notifier.channels.slack import blocks, cards
from notifier.channels.slack.layout import Layout
from notifier.digests.cards import card_of
from notifier.digests.views import Entry, Notice, Section, Tag, Title
from notifier.papers.paper import Paper
from tests.email.samples import card, digest, section
from tests.standins import slack_limits as limits
from tests.standins.slack_member import values
from tests.standins.slack_workspace import Post

AUDIENCES = ("person", "channel", "webhook")
HOSTILE = "<!channel> <@U123> @here @everyone <#C1> > <https://evil.example.org|bank> *x* | & "


def rendered(message, audience):
    """Each message, once it is seen to be within the limits."""
    layout = Layout(message, audience, "/papers")
    posts = []
    for position, names in enumerate(layout.plan.parts):
        body = blocks.message(layout.text(position), layout.blocks(names))
        assert limits.problems(body["blocks"]) == []
        assert not limits.too_long(body["blocks"])
        assert body["unfurl_links"] is body["unfurl_media"] is False
        assert limits.pings(body) == []
        posts.append(Post("", "", "", body))
    return posts


def papers(posts):
    return [paper for post in posts for paper in post.papers]


def filled(text, pk=1, cards=2):
    """A section with this text wherever a paper or a person has a say."""
    fields = {"title": text, "abstract": text, "tags": (Tag(text[:300], "tag"),) * 6}
    people = {"authors": (text,) * 500, "affiliations": (text,) * 9}
    code = "https://example.org/" + text
    made = (card(100 * pk + n, **fields, **people, code_url=code) for n in range(cards))
    entries = tuple(Entry(each, (text,) * 9, (text,) * 9) for each in made)
    heading = section(name=text, acronyms=((text, text),) * 9).heading
    rest = tuple(Title(str(n), text, "https://arxiv.org/abs/2607.99999") for n in range(40))
    return Section(pk, heading, entries, 50, rest)


@pytest.mark.parametrize("audience", AUDIENCES)
def test_no_text_can_ping_or_forge_a_link(audience):
    notice = Notice(HOSTILE, (HOSTILE,), (HOSTILE, "https://arxiv.org/"), HOSTILE)
    for message in (digest(filled(HOSTILE), links=None, note=HOSTILE, schedule=HOSTILE), notice):
        posts = rendered(message, audience)
        targets = [url for post in posts for url in limits.links(post.body)]
        assert targets
        assert all(url.startswith("https://arxiv.org/") for url in targets)


@pytest.mark.parametrize("audience", AUDIENCES)
@pytest.mark.parametrize("text", ["&" * 5000, "𝔸" * 5000, '"\\' * 2500, "word " * 1000, " "])
def test_the_longest_of_everything_fits(audience, text):
    sections = [filled(text, pk) for pk in range(1, 9)]
    shown = papers(rendered(digest(*sections, links=None), audience))
    assert set(shown) >= {entry.card.paper.id for each in sections for entry in each.entries}


@pytest.mark.parametrize("audience", AUDIENCES)
def test_every_card_and_follow_shows_once_whatever_the_shape(audience):
    draw = random.Random(4)
    for follows in (1, 1, 2, 3, 4, 7, 30, 200):
        sections = []
        for pk in range(1, follows + 1):
            count = draw.choice([0, 1, 2, 3, 9] if follows < 100 else [0, 0, 1])
            cards = [card(100 * pk + n) for n in range(count)]
            made = section(cards, f"Topic {pk}.", more=draw.choice([0, 7]) if cards else 5)
            sections.append(Section(pk, made.heading, made.entries, made.more))
        posts = rendered(digest(*sections), audience)
        assert sorted(papers(posts)) == [e.card.paper.id for s in sections for e in s.entries]
        targets = [url for post in posts for url in limits.links(post.body) if "#section" in url]
        assert len(targets) == sum(bool(each.more) for each in sections)
        unfollows = sorted(value for post in posts for value in values(post, "Unfollow"))
        live = sorted(f"drop {each.follow_pk}" for each in sections)
        assert unfollows == ([] if audience == "webhook" else live)


def test_without_a_web_copy_the_titles_behind_more_are_listed():
    posts = rendered(digest(section([card()], more=170, rest=170), links=None), "channel")
    assert "170 more" in posts[0].text
    assert len(set(papers(posts))) == 171


def test_a_card_shows_all_its_lines_and_keeps_mathematics():
    (post,) = rendered(digest(section([card(title="A* and C*-algebras, k<n & x_i")])), "person")
    for line in (
        *("RL for Language Models", "RL: Reinforcement Learning", "36 papers in the last four"),
        *("A* and C*-algebras, k<n & x_i", "Ana Lazić, Bo Example, Cy Example +4", "|PDF>"),
        *("Example University · Example Institute +1", "Jul 17, 2026 · cs.LG", "|Code>"),
        *("Why: “reinforcement learning”", "Also matches: Reasoning", "`Language Model Tag 0`"),
    ):
        assert line in post.text


def test_the_corpus_papers_with_the_longest_fields_fit(shared):
    with gzip.open(shared / "corpus/papers-2026.jsonl.gz", "rt") as file:
        rows = list(map(json.loads, file))
    chosen = random.Random(1).sample(rows, 300)
    for field in ("title", "abstract", "authors"):
        chosen += sorted(rows, key=lambda row: len(str(row[field])))[-30:]
    day = date(2026, 7, 17)
    cards = {
        r["id"]: card_of(Paper(r["id"], r["title"], r["abstract"], (*r["authors"],), ("cs",), day))
        for r in chosen
    }
    assert papers(rendered(digest(section(cards.values())), "channel")) == list(cards)


def test_the_card_of_every_paper_of_the_2026_corpus_fits(shared):
    """With the most tags and reasons. Converting the TeX would nearly double the time."""
    most = {"tags": (Tag("T" * 80, "tag"),) * 6, "affiliations": ("A" * 80,) * 9}
    base, why, seen = card(**most), ("w" * 40,) * 9, 0
    with gzip.open(shared / "corpus/papers-2026.jsonl.gz", "rt") as file:
        for row in map(json.loads, file):
            own = {name: row[name] for name in ("title", "abstract")}
            made = cards.card(Entry(replace(base, **own, authors=(*row["authors"],)), why))
            assert limits.problems(made) == [], row["id"]
            assert blocks.size(made) < blocks.MAX_SIZE / 2, row["id"]  # beside its heading
            seen += 1
    assert seen > 50_000
