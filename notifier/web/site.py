"""What all requests to one app share."""

from datetime import timedelta
from functools import partial
from urllib.parse import urlsplit

from notifier.clock import Clock
from notifier.digests.links import Tokens
from notifier.topics.library import Library
from notifier.web.background import Errands
from notifier.web.limits import Cache, Gate
from notifier.web.templating import environment, path_to

SEARCHES_PER_MINUTE = 30
QUESTIONS_PER_MINUTE = 10


class Site:
    def __init__(self, library: Library, clock: Clock) -> None:
        self.library, self.clock = library, clock
        # Links within pages are paths, so pages work at any host name and without a public URL.
        self.root = urlsplit(library.settings.public_url or "").path
        self.url = partial(path_to, self.root)
        self.templates = environment(library.settings, self.root)
        with library.db.read() as conn:
            self.tokens = Tokens(conn)
        self.pages: Cache[str] = Cache(size=128, life=timedelta(minutes=1))
        self.searches = Gate(SEARCHES_PER_MINUTE, at_once=2, waiting=8)
        self.questions = Gate(QUESTIONS_PER_MINUTE, at_once=2, waiting=6)
        # Apart, so that a confirmation mail never waits for a topic to be learned.
        self.notices, self.digests = Errands("notices"), Errands("first-digests")
