"""How the mail fares in a browser, and against what mail clients are known to support."""

import json
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from lxml import html
from playwright.sync_api import sync_playwright

from notifier.channels.email.render import render
from notifier.digests.views import Notice
from tests.email.samples import HOME, card, digest, section

# Without these the mail is plainer, and nothing is lost.
COSMETIC = {
    *("css-border-radius", "css-overflow", "css-max-height"),
    *("css-word-break", "css-table-layout"),  # for a word wider than the screen
}
CLIENTS = [
    ("gmail", "desktop-webmail"),
    ("gmail", "ios"),
    ("gmail", "android"),
    ("outlook", "windows"),
    ("outlook", "outlook-com"),
    ("apple-mail", "ios"),
    ("yahoo", "desktop-webmail"),
]


def mails():
    wide = card(2, title="W" * 400, abstract="https://example.org/" + "x" * 300)
    sections = section([card(), wide], more=3), section([card(3)], name="M" * 150)
    notice = Notice("Sign in", ("Use the button.",), ("Open", HOME), "For a day.")
    return [render(each).html for each in (digest(*sections, note="Invented."), notice)]


def test_inline_styles_and_elements_work_in_the_common_clients(shared):
    features = json.loads((shared / "specs/caniemail.json").read_text("utf-8"))["data"]
    stats = {feature["slug"]: feature["stats"] for feature in features}
    used = set()
    for mail in mails():
        for element in html.fromstring(mail).body.iterdescendants("*"):
            used.add(f"html-{element.tag}")
            used |= {f"css-{name}" for name in re.findall(r"([\w-]+):", element.get("style", ""))}
    checked = used & stats.keys() - COSMETIC
    assert {"html-table", "css-padding", "css-border"} <= checked
    unsupported = {
        (feature, family, platform)
        for feature in checked
        for family, platform in CLIENTS
        if list(stats[feature][family][platform].values())[-1].startswith("n")
    }
    assert unsupported == set()


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_shows_it_without_scrolling_sideways_and_with_enough_contrast(browser, scheme):
    page = browser.new_page(viewport={"width": 320, "height": 640}, color_scheme=scheme)
    for mail in mails():
        page.set_content(mail)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(re.findall(r"\d+", background)[0]) < 128) == (scheme == "dark")
        found = Axe().run(page, options={"runOnly": ["wcag2a", "wcag2aa"]})
        assert found.violations_count == 0, found.generate_report()
