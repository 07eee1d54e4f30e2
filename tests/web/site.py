"""A running site with a few papers, a mailbox, a clock to set, and a visitor with no scripts."""

import re
from contextlib import contextmanager

import httpx
from lxml import html
from sqlalchemy import select

from notifier.store.tables import metadata
from notifier.topics.matching import match
from notifier.web.server import serving
from tests.servers import free_port, wait_for
from tests.standins.mail import settings_from
from tests.standins.smtp import SmtpStandIn
from tests.world import ADA, DECODING, HOLES, MONDAY, World, at

TOPIC = "/topics/speculative-decoding"


def page(response):
    return html.fromstring(response.text)


def words(response):
    return " ".join(page(response).find(".//main").text_content().split())


def link(mail, route):
    return re.search(f'href="([^"#]+/{route}/[^"#]+)', mail.html)[1]


class Site:
    def __init__(self, world, url):
        self.world, self.url, self.now = world, url, at(MONDAY)
        self.http = httpx.Client(base_url=url, follow_redirects=True, timeout=60, trust_env=False)
        self.get = self.http.get
        self.recent = world.announce(DECODING, "2026-07-17", 3)
        world.announce(HOLES, "2026-07-17", 2)

    def submit(self, at, button, headers=None, **typed):
        """Open a page, fill in the form that has this button, and send it."""
        for form in page(self.get(at)).forms:
            if any(b.get("aria-label", b.text_content()) == button for b in form.iter("button")):
                fields = {}
                for name, value in form.form_values():
                    fields.setdefault(name, []).append(value)
                return self.http.post(form.action, data=fields | typed, headers=headers)
        raise AssertionError(f"{at} has no button {button!r}")

    def mail(self, count=1):
        """Wait for this many new mails."""
        got = []
        wait_for(lambda: got.extend(self.world.mail()) or len(got) >= count, "mail", 60)
        assert len(got) == count
        return got[0] if count == 1 else got

    def join(self, address=ADA, at=TOPIC, **typed):
        """Sign up and confirm. Returns the first digest."""
        self.submit(at, "Follow", email=address, **typed)
        self.confirmation = link(self.mail(), "confirm")
        self.submit(self.confirmation, "Confirm")
        digest = self.mail()
        self.settle()
        return digest

    def settle(self):
        wait_for(lambda: all(row.due_at is None for row in self.rows("outbox")), "the outbox")

    def rows(self, table):
        with self.world.db.read() as conn:
            return conn.execute(select(metadata.tables[table])).all()

    def stored(self):
        return {table: self.rows(table) for table in metadata.tables}


@contextmanager
def install(folder, matched=True, **settings):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with SmtpStandIn() as smtp:
        settings = {"data_dir": folder / "data", "public_url": url} | settings
        world = World(settings_from(smtp.env, **settings), smtp)
        site = Site(world, url)
        if matched:
            match(world.library, site.now)
        with serving(world.library, lambda: site.now, "127.0.0.1", port), site.http:
            yield site
        world.close()
