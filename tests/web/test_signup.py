from datetime import timedelta

from notifier.digests.signup import CONFIRM_LIFE, PER_CLIENT
from tests.web.site import TOPIC, link, page, words
from tests.world import ADA, DECODING, GRACE, ids_in

HOLES_PAGE = "/topics/black-holes"


def test_nothing_but_the_confirmation_is_sent_until_it_is_confirmed(any_site):
    site = any_site
    typed = {"email": " Ada@Example.org ", "schedule": "daily 08:00", "timezone": "Asia/Calcutta"}
    assert "Check your mail" in words(site.submit(TOPIC, "Follow", **typed))
    confirmation = link(site.mail(), "confirm")
    assert "every day at 08:00 (Asia/Calcutta)" in words(site.get(confirmation))
    assert site.world.sent() == {}
    assert site.world.subscriber() is None

    assert "Confirmed" in words(site.submit(confirmation, "Confirm"))
    digest = site.mail()
    assert (digest.to, sorted(ids_in(digest.text))) == (ADA, site.recent)
    assert site.world.subscriber().when == "every day at 08:00 (Asia/Calcutta)"


def test_a_preview_can_be_followed_and_stays_out_of_the_subject(site):
    wanted = site.world.announce("Wage Dynamics", "2026-07-17", 2)
    digest = site.join(at="/search?q=wage dynamics", timezone="Nowhere/Land")
    assert sorted(ids_in(digest.text)) == wanted
    assert "wage" not in site.world.mailbox.messages[0].subject
    assert site.world.subscriber().timezone == "UTC"


def test_a_used_link_undoes_neither_an_unsubscribe_nor_a_deletion(any_site):
    site = any_site
    digest = site.join()
    token = {"csrf": page(site.get(TOPIC)).forms[-1].fields["csrf"]}
    site.submit(link(digest, "unsubscribe"), "Unsubscribe")
    assert site.http.post(site.confirmation, data=token).status_code == 410
    assert site.world.subscriber().status == "unsubscribed"
    site.submit(link(digest, "manage") + "/delete", "Delete everything")
    for later in (timedelta(), CONFIRM_LIFE):
        site.now += later
        assert site.get(site.confirmation).status_code == 410
        assert site.http.post(site.confirmation, data=token).status_code == 410
    assert site.world.subscriber() is None


def test_an_unused_link_expires(site):
    site.submit(TOPIC, "Follow", email=ADA)
    confirmation = link(site.mail(), "confirm")
    site.now += CONFIRM_LIFE
    assert site.get(confirmation).status_code == 410


def test_a_second_topic_keeps_the_schedule_unless_asked(site):
    site.join(schedule="daily 08:00")
    assert "Black Holes" in site.join(at=HOLES_PAGE, schedule="instant").subject
    assert site.world.subscriber().schedule.kind == "daily"
    site.submit(HOLES_PAGE, "Follow", email=ADA, schedule="instant")
    site.submit(link(site.mail(), "confirm"), "Confirm", reschedule="yes")
    assert site.world.subscriber().schedule.kind == "instant"


def test_someone_who_unsubscribed_can_come_back(site):
    site.submit(link(site.join(), "unsubscribe"), "Unsubscribe")
    site.submit(HOLES_PAGE, "Follow", email=ADA)
    confirmation = link(site.mail(), "confirm")
    assert f"start again too: {DECODING}" in words(site.get(confirmation))
    site.submit(confirmation, "Confirm")
    assert not set(ids_in(site.mail().text)) & set(site.recent)


def test_known_and_unknown_addresses_get_the_same_answer(site):
    site.join()
    for at, button in ((TOPIC, "Follow"), ("/manage", "Send me a link")):
        known, unknown = (site.submit(at, button, email=who) for who in (ADA, GRACE))
        assert known.status_code == unknown.status_code == 200
        assert known.text == unknown.text.replace(GRACE, ADA)
    mails = site.mail(3)
    assert [mail.to for mail in mails] == [ADA, GRACE, ADA]
    assert DECODING in words(site.get(link(mails[-1], "manage")))


def test_one_mailbox_gets_few_mails_however_it_is_spelt(site):
    for n in range(8):
        client = {"X-Forwarded-For": f"192.0.2.{n}"}
        assert site.submit(TOPIC, "Follow", client, email=f"ada+{n}@example.org").status_code == 200
    assert len(site.rows("outbox")) == 5


def test_one_client_is_limited_across_both_forms(site):
    def status(n, network, at=TOPIC, button="Follow"):
        client = {"X-Forwarded-For": f"2001:db8:{network}::{n + 1}"}
        return site.submit(at, button, client, email=f"p{n}@example.org").status_code

    assert {status(n, 1, "/manage", "Send me a link") for n in range(PER_CLIENT)} == {200}
    assert (status(50, 1), status(50, 2)) == (429, 200)
    site.now += timedelta(hours=1)
    assert status(51, 1) == 200


def test_a_wrong_address_is_named_and_kept_in_the_form(site):
    response = site.submit(TOPIC, "Follow", email="ada.example.org", schedule="instant")
    assert response.status_code == 400
    assert "It has no @" in words(response)
    fields = page(response).forms[-1].fields
    assert (fields["email"], fields["schedule"]) == ("ada.example.org", "instant")
    assert site.submit(TOPIC, "Follow", email=f"{ADA}\r\nBcc: {GRACE}").status_code == 400
    assert not site.rows("outbox")


def test_sign_up_can_be_limited_to_domains(open_site):
    site = open_site(signup_domains="example.org")
    domains = {"example.org": 200, "cs.example.org": 200, "badexample.org": 400, "example.com": 400}
    assert {d: site.submit(TOPIC, "Follow", email=f"a@{d}").status_code for d in domains} == domains
    assert len(site.rows("outbox")) == 2


def test_closed_sign_up_has_no_form_and_refuses_a_post(open_site):
    site = open_site(signup="closed")
    assert "Sign-up is closed" in words(site.get(TOPIC))
    form = {"csrf": page(site.get(TOPIC)).forms[-1].fields["csrf"], "topic": DECODING, "email": ADA}
    assert site.http.post("/follow", data=form).status_code == 400
    assert not site.rows("outbox")


def test_without_a_public_url_the_page_says_what_to_set(open_site):
    response = open_site(public_url=None).get(TOPIC)
    assert "NOTIFIER_PUBLIC_URL" in words(response)
    assert not page(response).xpath("//input[@name='email']")


def test_links_never_come_from_the_host_header(site):
    other = {"Host": "other.example.org", "X-Forwarded-Host": "other.example.org"}
    site.get(TOPIC)
    cookie = {"Cookie": f"notifier_csrf={site.http.cookies['notifier_csrf']}"}
    site.submit(TOPIC, "Follow", other | cookie, email=ADA)
    assert link(site.mail(), "confirm").startswith(f"{site.url}/confirm/")
