from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.servers import program
from tests.web.site import TOPIC, link
from tests.world import ADA, DECODING, HOLES, ids_in

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 900}


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path)
        yield launched
        launched.close()


@pytest.mark.parametrize(
    ("scripts", "screen", "zone"), [(True, DESKTOP, "Asia/Tokyo"), (False, PHONE, "UTC")]
)
def test_from_search_to_digest_to_unsubscribe(site, browser, scripts, screen, zone):
    tab = browser.new_page(java_script_enabled=scripts, viewport=screen, timezone_id="Asia/Tokyo")
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))

    tab.goto(site.url)
    tab.get_by_label("Search any topic").fill("speculative decoding")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", level=1)).to_have_text(DECODING)
    tab.get_by_role("link", name="Follow this topic").click()
    tab.get_by_label("Email address").fill(ADA)
    tab.get_by_role("button", name="Follow").click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Check your mail")

    tab.goto(link(site.mail(), "confirm"))
    tab.get_by_role("button", name="Confirm").click()
    expect(tab.get_by_role("status")).to_contain_text("Confirmed")
    first = site.mail()
    assert sorted(ids_in(first.text)) == site.recent
    assert site.world.subscriber().timezone == zone
    tab.goto(link(first, "digests"))
    expect(tab.get_by_role("article")).to_have_count(3)

    tab.goto(link(first, "manage"))
    tab.get_by_label("Daily").check()
    tab.get_by_label("Time", exact=True).fill("07:30")
    tab.get_by_role("button", name="Save schedule").click()
    expect(tab.get_by_text(f"every day at 07:30 ({zone})")).to_be_visible()
    fresh = site.world.announce(DECODING, "2026-07-20")
    assert site.world.sent(days=1) == {ADA: fresh}

    tab.goto(link(first, "unsubscribe"))
    tab.get_by_role("button", name="Unsubscribe").click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("You are unsubscribed")
    site.world.announce(DECODING, "2026-07-22")
    assert site.world.sent(days=3) == {}
    assert all(url.startswith(site.url) for url in requests)
    assert not complaints
    tab.close()


def test_a_keyboard_reaches_the_question_box_from_a_mail_link(site, browser):
    tab = browser.new_page(viewport=PHONE)
    tab.goto(f"{site.url}{TOPIC}#ask")
    expect(tab.get_by_label("Your question")).to_be_focused()
    tab.keyboard.type("Draft tokens?")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", name="Cited papers")).to_be_visible()
    tab.keyboard.press("Tab")
    expect(tab.get_by_role("link", name="Skip to content")).to_be_focused()
    tab.close()


def test_no_page_has_an_axe_violation_or_scrolls_sideways(site, browser):
    for week in range(9):
        day = site.now.date() - timedelta(weeks=week)
        site.world.announce("Wage Dynamics", day, 4)
        site.world.announce(DECODING, day, 2 if week < 4 else 0)
    long = "+".join(f"x_{n}^2" for n in range(30))
    abstract = f"Speculative decoding of ${long}$. Code: https://github.com/example/{'a' * 70}"
    site.world.announce(DECODING, "2026-07-20", abstract=abstract, affiliations=("A Lab",))
    site.world.follows({"email": ADA, "topics": [DECODING, HOLES], "max_papers": 2})
    site.world.tick()
    digest = site.mail()
    site.submit(TOPIC, "Follow", email=ADA, schedule="instant")
    manage = link(digest, "manage")
    visits = [
        (site.url, None),
        (f"{site.url}{TOPIC}#follow", "ada@example"),
        (f"{site.url}{TOPIC}#ask", "What was new last week?"),
        (f"{site.url}/search?q=speculatve+decodng", None),
        (f"{site.url}/topics/none", None),
        (f"{site.url}/nowhere", None),
        (f"{site.url}/manage/expired", ADA),
        (link(site.mail(), "confirm"), None),
        (f"{manage}?done=schedule", None),
        (f"{manage}/delete", None),
        (link(digest, "digests"), None),
        (link(digest, "unsubscribe"), None),
        (link(digest, "feedback"), None),
    ]
    tab, axe, found = browser.new_page(), Axe(), []

    def check():
        for screen, scheme in ((DESKTOP, "light"), (PHONE, "dark")):
            tab.set_viewport_size(screen)
            tab.emulate_media(color_scheme=scheme)
            for violation in axe.run(tab).response["violations"]:
                found.append((tab.title(), scheme, violation["id"], violation["nodes"][0]["html"]))
            if tab.evaluate("document.documentElement.scrollWidth") > screen["width"]:
                found.append((tab.title(), "scrolls sideways"))

    for url, typed in visits:
        tab.goto(url)
        check()
        if typed:
            field = tab.locator("main input[required]:visible")
            field.fill(typed)
            with tab.expect_navigation():
                field.press("Enter")
            check()
    assert found == []
    tab.close()
