"""A subscriber's next digest, unsent."""

from datetime import datetime

from sqlalchemy import Connection

from notifier.digests.content import pack
from notifier.digests.drafting import Drafter
from notifier.digests.loading import Composed, Loader
from notifier.digests.views import Digest
from notifier.follows.subscribers import Subscriber
from notifier.topics.library import Library


def preview(
    conn: Connection, library: Library, subscriber: Subscriber, now: datetime
) -> Digest | None:
    """None when it would be empty. Run the match stage first."""
    drafts = Drafter(library, now).draft(conn, [subscriber], matched=0)
    if not drafts or drafts[0].content is None:
        return None
    content, covered = drafts[0].content, pack(drafts[0].covered)
    composed = Composed("preview", subscriber.uid, subscriber.digests + 1, now, content, covered)
    loader = Loader(library)
    loader.fetch(conn, [composed])
    return loader.digest(composed)
