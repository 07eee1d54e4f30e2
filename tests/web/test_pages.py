import threading
from datetime import timedelta

import pytest
from lxml import etree
from sqlalchemy import event

from notifier.web import browsing
from notifier.web.site import SEARCHES_PER_MINUTE
from tests.servers import wait_for
from tests.web.site import TOPIC, page, words
from tests.world import ADA, DECODING, ids_in

ATOM = {"a": "http://www.w3.org/2005/Atom"}


def titles(response):
    return [h.text_content() for h in page(response).xpath("//article/h3")]


def test_a_topic_page_shows_whole_cards_with_maths_and_tags(any_site):
    abstract = "Speculative decoding in $O(n^2)$ time. " + "The draft is verified. " * 80 + "End."
    any_site.world.announce(DECODING, "2026-07-20", abstract=abstract, authors=tuple("ABCDE"))
    any_site.world.tick()
    response = any_site.get(TOPIC)
    card = page(response).xpath("//article")[0]
    assert "Latest papers 16" in words(response)
    assert "Jul 20, 2026 · cs.CL" in card.text_content()
    assert "A, B, C +2" in card.text_content()
    assert "is verified. End." in card.text_content()
    assert card.xpath(".//math//msup")
    assert TOPIC in card.xpath(".//ul//a/@href")


def test_paging_shows_each_paper_once(site):
    site.world.announce(DECODING, "2026-07-16", 30)
    site.world.tick()
    seen, following = [], [TOPIC]
    while following:
        response = site.get(following[0])
        seen += ids_in(response.text)
        following = page(response).xpath("//a[@rel='next']/@href")
    assert len(seen) == len(set(seen)) == 45
    for beyond in ("4", "0", "-1", "x", "9" * 30):
        assert site.get(TOPIC, params={"page": beyond}).status_code == 404


def test_a_page_takes_as_many_queries_for_few_papers_as_for_many(site):
    def queries():
        seen = []

        def count(*_):
            if threading.current_thread().name != "catch-up":
                seen.append(1)

        event.listen(site.world.db.engine, "before_cursor_execute", count)
        site.get(TOPIC).raise_for_status()
        event.remove(site.world.db.engine, "before_cursor_execute", count)
        return len(seen)

    few = queries()
    site.world.announce(DECODING, "2026-07-16", 200)
    site.world.tick()
    assert queries() == few > 1
    assert queries() == 1  # from the cache


def test_text_from_papers_and_visitors_stays_text(site):
    markup = '<b id="x">bold</b>'
    fields = {"title": f"{DECODING} {markup}\x0b", "authors": (markup,), "affiliations": (markup,)}
    site.world.announce(DECODING, "2026-07-20", **fields)
    site.world.tick()
    asked = site.submit(TOPIC, "Ask", q=f"draft {markup}")
    for response in (site.get(TOPIC), site.get("/search", params={"q": markup}), asked):
        assert not page(response).xpath("//*[@id='x']")
        assert markup in words(response)
    feed = etree.fromstring(site.get(f"{TOPIC}/feed.atom").content)
    assert feed.findtext("a:entry/a:author/a:name", namespaces=ATOM) == markup


def test_a_feed_lists_the_newest_papers_and_links_from_the_public_url(site):
    response = site.get(f"{TOPIC}/feed.atom", headers={"Host": "other.example.org"})
    feed = etree.fromstring(response.content)
    assert response.headers["content-type"].startswith("application/atom+xml")
    listed = ids_in(" ".join(feed.xpath("a:entry/a:id/text()", namespaces=ATOM)))
    assert sorted(listed[:3]) == site.recent
    assert feed.xpath("a:link[@rel='alternate']/@href", namespaces=ATOM) == [site.url + TOPIC]


def test_another_spelling_leads_to_the_topic_and_an_unknown_one_to_search(site):
    assert site.get("/search?q=speculative+DECODING").url.path == TOPIC
    assert site.get("/topics/Speculative-Decodings/").url.path == TOPIC
    missing = site.get("/topics/clay-runoff")
    assert missing.status_code == 404
    assert page(missing).xpath("//main//a/@href") == ["/search?q=clay+runoff"]
    assert "no letter or digit" in words(site.get("/search?q=..."))
    assert site.get("/search", params={"q": "word " * 100}).status_code == 400


def test_a_preview_finds_papers_and_stores_nothing(site):
    before = site.stored()
    found = titles(site.get("/search?q=wage dynamics"))
    assert found
    assert all(title.startswith("Wage Dynamics") for title in found)
    assert "Wage Dynamics" in site.get("/search/feed.atom?q=wage dynamics").text
    assert site.stored() == before


def test_previews_are_limited_for_each_client(site):
    def status(client="192.0.2.1"):
        return site.get("/search?q=clay", headers={"X-Forwarded-For": client}).status_code

    assert {status() for _ in range(SEARCHES_PER_MINUTE)} == {200}
    assert (status(), status("192.0.2.2")) == (429, 200)
    site.now += timedelta(minutes=1)
    assert status() == 200


def test_a_crowd_of_previews_is_turned_away_and_other_pages_still_answer(site, monkeypatch):
    site.get(TOPIC)
    release, statuses, real = threading.Event(), [], browsing.topic_view
    monkeypatch.setattr(browsing, "topic_view", lambda *a: release.wait(60) and real(*a))
    crowd = [
        threading.Thread(target=lambda: statuses.append(site.get("/search?q=clay").status_code))
        for _ in range(14)
    ]
    for visitor in crowd:
        visitor.start()
    wait_for(lambda: statuses.count(503) >= 4, "refusals")
    assert site.get(TOPIC).status_code == 200
    release.set()
    for visitor in crowd:
        visitor.join()
    assert set(statuses) == {200, 503}


def test_a_private_definition_never_shows(site):
    private = '[[topic]]\nname = "Project Kite"\ndescription = "hush"\ninclude = ["soil moisture"]'
    site.world.follows({"email": ADA, "topics": ["Project Kite"]}, extra=private)
    site.world.announce("Soil Moisture", "2026-07-17")
    assert site.world.sent()[ADA]
    preview = site.get("/search?q=Project Kite")
    assert not titles(preview)
    assert "hush" not in preview.text
    assert site.get("/topics/project-kite").status_code == 404
    assert "Kite" not in site.get("/").text + site.get("/search?q=soil moisture").text


def test_trends_and_momentum_count_up_to_the_newest_paper_when_it_is_old(site):
    for week in range(9):
        day = site.now.date() - timedelta(weeks=week)
        site.world.announce("Wage Dynamics", day, 10)
        site.world.announce(DECODING, day, 4 if week < 4 else 1)
    site.world.tick()
    sentence = "19 papers in the last four weeks, up 375% on the four weeks before."
    assert f"Momentum {sentence}" in words(site.get(TOPIC))
    site.now += timedelta(days=200)
    response = site.get(TOPIC)
    assert f"Momentum on Jul 20, 2026 {sentence}" in words(response)
    assert page(response).xpath("//svg/@aria-label")[0].endswith("1, 1, 4, 4, 4, 7")
    assert "Speculative Decoding Up 375% · 19 papers" in words(site.get("/"))


def test_pages_work_straight_after_an_import_and_gain_their_tags(open_site):
    site = open_site(matched=False)
    assert set(site.recent) <= set(ids_in(site.get(TOPIC).text))
    wait_for(lambda: site.rows("topic_match"), "the catalogue to be matched")

    def tagged():
        site.now += timedelta(seconds=5)
        return page(site.get(TOPIC)).xpath("//article//ul//a")

    wait_for(tagged, "tags")


def test_a_question_is_answered_with_links_to_the_cited_papers(site):
    abstract = "Speculative decoding is costly. A lighthouse cache halves the energy of drafts."
    [wanted] = site.world.announce(DECODING, "2026-07-20", abstract=abstract)
    site.world.tick()
    response = site.submit(TOPIC, "Ask", q="What does a lighthouse cache do?")
    assert "halves the energy of drafts" in page(response).find_class("answer")[0].text_content()
    assert page(response).xpath("//a[@href='#paper-1']")
    assert wanted in page(response).xpath("//*[@id='paper-1']/h3/a/@href")[0]
    assert site.submit(TOPIC, "Ask", q=" ").status_code == 400


def test_a_get_asks_nothing(site, monkeypatch):
    monkeypatch.setattr("notifier.web.asking.ask", lambda *_: pytest.fail("asked"))
    response = site.get("/ask", params={"topic": DECODING, "q": "What is new?"})
    assert (response.status_code, response.url.path) == (200, TOPIC)
