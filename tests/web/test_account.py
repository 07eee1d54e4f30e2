import re
from datetime import timedelta

import httpx
import pytest

from notifier.digests.links import MANAGE_LIFE, Tokens
from notifier.follows import following
from notifier.web import reading
from tests.web.site import link, page, words
from tests.world import ADA, DECODING, HOLES, ids_in

ONE_CLICK = "List-Unsubscribe"


def follows(site):
    with site.world.db.read() as conn:
        return following.of(conn, site.world.subscriber().pk)


@pytest.mark.parametrize(
    "body", [{"data": {ONE_CLICK: "One-Click"}}, {"files": {ONE_CLICK: (None, "One-Click")}}]
)
def test_one_click_unsubscribes_with_no_cookie_and_no_redirect(site, body):
    site.world.follows({"email": ADA, "topics": [DECODING]})
    site.world.tick()
    url = site.mail().message[ONE_CLICK].strip("<>")
    for _ in range(2):
        assert httpx.post(url, trust_env=False, **body).status_code == 200
    site.world.announce(DECODING, "2026-07-22")
    assert site.world.sent(days=7) == {}


def test_no_get_changes_anything(site):
    digest = site.join()
    site.submit("/topics/black-holes", "Follow", email=ADA)
    urls = {link(site.mail(), "confirm"), *page_links(digest.html, site.url)}
    urls |= page_links(site.get(link(digest, "manage")).text, "/")
    site.settle()
    before = site.stored()
    for route in ("confirm", "unsubscribe", "feedback", "digests", "export.json", "delete"):
        assert any(f"/{route}" in url for url in urls)
    assert {site.get(url).status_code for url in urls} == {200}
    assert site.stored() == before


def page_links(markup, start):
    return {url for url in re.findall('href="([^"]*)"', markup) if url.startswith(start)}


def test_links_that_get_forwarded_cannot_manage_the_account(site):
    digest = site.join()
    for route in ("unsubscribe", "digests"):
        url = link(digest, route)
        assert "/manage/" not in site.get(url).text
        assert ADA not in site.get(url).text
        assert site.get(url.replace(route, "manage")).status_code == 403
    assert "/manage/" not in site.submit(link(digest, "unsubscribe"), "Unsubscribe").text
    assert site.http.post(link(digest, "unsubscribe")[:-4]).status_code == 404


def test_an_expired_link_offers_a_new_one(site):
    manage = link(site.join(), "manage")
    site.now += MANAGE_LIFE
    assert site.get(f"{manage}/export.json").status_code == 403
    site.submit(manage, "Send me a link", email=ADA)
    assert DECODING in words(site.get(link(site.mail(), "manage")))


def test_follows_are_added_and_removed(any_site):
    manage = link(any_site.join(), "manage")
    assert "flood" in words(any_site.submit(manage, "Follow", name="Y. Wang", kind="author"))
    any_site.submit(manage, "Follow", name="cs.cl", kind="category")
    any_site.submit(manage, f"Unfollow {DECODING}")
    assert any_site.submit(manage, "Follow", name="cs.XX", kind="category").status_code == 400
    assert [follow.name for follow in follows(any_site)] == ["Y. Wang", "cs.CL"]


def test_one_subscriber_cannot_remove_the_follow_of_another(site):
    site.join()
    [own] = follows(site)
    other = link(site.join("grace@example.org"), "manage")
    site.submit(other, f"Unfollow {DECODING}", follow=str(own.pk))
    assert follows(site) == [own]


def test_a_changed_schedule_moves_the_next_digest(site):
    manage = link(site.join(), "manage")
    typed = {"day": ["wed", "fri"], "time": "17:30", "timezone": "Asia/Tokyo", "max_papers": "5"}
    assert "Wed Jul 22, 17:30 JST" in words(site.submit(manage, "Save schedule", **typed))
    for wrong in ({"day": []}, {"time": "25:00"}, {"timezone": "Mars"}, {"max_papers": "0"}):
        assert site.submit(manage, "Save schedule", **wrong).status_code == 400
    site.submit(manage, "Save schedule")
    subscriber = site.world.subscriber()
    assert (str(subscriber.schedule), subscriber.max_papers) == ("weekly wed,fri 17:30", 5)


def test_a_pause_loses_nothing(site):
    manage = link(site.join(), "manage")
    site.submit(manage, "Pause")
    missed = site.world.announce(DECODING, "2026-07-22")
    assert site.world.sent(days=7) == {}
    site.now += timedelta(days=8)
    site.submit(manage, "Resume")
    assert site.world.sent(days=14) == {ADA: missed}


def test_the_page_says_why_nothing_came(site):
    manage = link(site.join(), "manage")
    site.world.tick(days=7)
    site.now += timedelta(days=7)
    assert "Why nothing came No new paper matched on Mon Jul 27" in " ".join(
        " ".join(page(site.get(manage)).itertext()).split()
    )


def test_data_is_exported_and_deleted(any_site):
    digest = any_site.join()
    manage = link(digest, "manage")
    data = any_site.get(f"{manage}/export.json").json()
    assert (data["address"], data["follows"][0]["name"]) == (ADA, DECODING)
    assert sorted(data["digests"][0]["sections"][0]["papers"]) == any_site.recent
    any_site.submit(f"{manage}/delete", "Delete everything")
    assert ADA not in repr(any_site.stored())
    assert any_site.get(manage).status_code == 403
    assert any_site.get(link(digest, "digests")).status_code == 404


def test_the_web_copy_and_bibtex_hold_the_papers_behind_more(any_site, monkeypatch):
    site = any_site
    wanted = site.recent + site.world.announce(DECODING, "2026-07-16", 20)
    site.world.follows({"email": ADA, "topics": [DECODING, HOLES], "max_papers": 4})
    site.world.tick()
    digest = site.mail()
    copy = link(digest, "digests")
    assert len(ids_in(digest.text)) == 4
    assert sorted(ids_in(site.get(copy).text)[:23]) == sorted(wanted)
    assert site.get(f"{copy}/papers.bib").text.count("@misc") == 25
    assert sorted(ids_in(site.get(f"{copy}/papers.bib?section=1").text)) == sorted(wanted)

    monkeypatch.setattr(reading, "PAGE", 8)
    seen, onward = [], page(site.get(copy)).xpath("//a[starts-with(., 'See all 23')]/@href")
    while onward:
        response = site.get(onward[0])
        seen += ids_in(response.text)
        onward = page(response).xpath("//a[@rel='next']/@href")
    assert sorted(seen) == sorted(wanted)


def test_feedback_is_kept_on_a_post_and_can_be_reversed(any_site):
    site = any_site
    digest = site.join()
    url = next(url for url in page_links(digest.html, site.url) if "?less=" in url)
    base, paper_id = url.split("?less=")
    assert "fewer papers like this" in words(site.submit(url, "Not relevant"))
    assert follows(site)[0].spec.disliked == (paper_id,)
    site.submit(f"{base}?more={paper_id}", "More like this")
    assert (follows(site)[0].spec.liked, follows(site)[0].spec.disliked) == ((paper_id,), ())
    for other in ("2603.00001", "%00", ""):
        assert site.get(f"{base}?more={other}").status_code == 404
    site.submit(link(digest, "manage"), f"Unfollow {DECODING}")
    assert site.submit(url, "Not relevant").status_code == 409


def test_the_web_copy_of_a_mail_takes_feedback_on_every_paper_of_a_topic(site):
    mine = {"topics": [DECODING], "categories": ["gr-qc"], "max_papers": 2}
    site.world.follows({"email": ADA} | mine, {"slack": "C0123456789"} | mine)
    site.world.tick()
    copy = page(site.get(link(site.mail(), "digests")))
    urls = copy.xpath("//a[. = 'Not relevant']/@href")
    assert sorted(url.split("?less=")[1] for url in urls) == site.recent
    site.submit(urls[-1], "Not relevant")
    assert follows(site)[0].spec.disliked == (urls[-1].split("=")[1],)

    (posted,) = (row for row in site.rows("outbox") if row.channel == "slack")
    with site.world.db.read() as conn:
        in_slack = site.get(f"/digests/{Tokens(conn).sign('digest', posted.uid)}")
    assert DECODING in words(in_slack)
    assert "/feedback/" not in in_slack.text
