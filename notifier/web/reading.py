"""Where a digest's own links lead: its web copy, BibTeX, and feedback on its papers."""

from collections.abc import Sequence

from fastapi import APIRouter
from sqlalchemy import Connection
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.digests import history
from notifier.digests.cards import load_cards, reason
from notifier.digests.history import PastDigest, PastSection
from notifier.digests.links import Purpose
from notifier.digests.views import Card, Entry
from notifier.follows import feedback, following, subscribers
from notifier.papers import bibtex
from notifier.store import papers as paper_store
from notifier.web.visit import Posted, Viewed, Visit

router = APIRouter()

PAGE = 400  # papers behind "N more" on one page, shared between its sections


@router.get("/digests/{token}")
def web_copy(visit: Viewed, token: str) -> Response:
    """With `section`, that section alone, page by page."""
    page = visit.page_number()
    with visit.library.db.read() as conn:
        digest = _digest(visit, conn, "digest", token)
        sections = _chosen(visit, digest)
        room = max(PAGE // len(sections), 1)
        shown = [_on_page(section, page, room) for section in sections]
        cards = load_cards(conn, visit.library.catalogue, (pk for pks in shown for pk in pks))
        reader = subscribers.by_pk(conn, digest.subscriber_pk)
    if not any(shown):
        raise HTTPException(404, "This digest does not have that many pages.")
    blocks = [
        {
            "section": section,
            "entries": [_entry(section, pk, cards[pk]) for pk in pks if pk in cards],
            "cut": len(pks) < len(section.pks),
            "pages": -(-(len(section.pks) - len(section.cards)) // PAGE),
        }
        for section, pks in zip(sections, shown, strict=True)
    ]
    alone = bool(visit.field("section"))
    # In Slack a verdict takes a button, which says who gave it and whether they may.
    by_mail = reader is not None and reader.channel == "email"
    votes = visit.site.tokens.sign("feedback", digest.uid) if by_mail else ""
    return visit.page(
        "digest.html",
        digest=digest,
        blocks=blocks,
        token=token,
        page=page,
        alone=alone,
        votes=votes,
    )


@router.get("/digests/{token}/papers.bib")
def references(visit: Viewed, token: str) -> Response:
    with visit.library.db.read() as conn:
        digest = _digest(visit, conn, "digest", token)
        pks = [pk for section in _chosen(visit, digest) for pk in section.pks]
        stored = paper_store.by_pk(conn, pks)
    text = "\n".join(bibtex.entry(stored[pk]) for pk in pks if pk in stored)
    saved = {"Content-Disposition": f'attachment; filename="papers-{digest.day}.bib"'}
    return Response(text, headers=saved, media_type="text/x-bibtex")


@router.get("/feedback/{token}")
def offer_feedback(visit: Viewed, token: str) -> Response:
    with visit.library.db.read() as conn:
        _, section, card, liked = _verdict(visit, conn, token)
    names = [section.heading.name]
    return visit.page("feedback.html", card=card, liked=liked, names=names, token=token, done=False)


@router.post("/feedback/{token}")
def give_feedback(visit: Posted, token: str) -> Response:
    with visit.library.db.write() as conn:
        digest, section, card, liked = _verdict(visit, conn, token)
        own = following.of(conn, digest.subscriber_pk)
        if not any(f.pk == section.follow_pk and f.spec.kind == "topic" for f in own):
            name = section.heading.name
            raise HTTPException(409, f"“{name}” is not a topic that you follow now.")
        changed = feedback.give(
            conn,
            visit.library.catalogue,
            digest.subscriber_pk,
            card.paper.id,
            liked,
            visit.now,
            section.follow_pk,
        )
    # A forwarded link must not reveal follows that the digest does not name.
    named = {section.follow_pk for section in digest.sections}
    names = [follow.name for follow in changed if follow.pk in named]
    return visit.page("feedback.html", card=card, liked=liked, names=names, token=token, done=True)


def _digest(visit: Visit, conn: Connection, purpose: Purpose, token: str) -> PastDigest:
    uid = visit.site.tokens.verify(purpose, token, visit.now)
    if digest := uid and history.by_uid(conn, uid):
        return digest
    raise HTTPException(404, "This digest is no longer stored, or the link is not complete.")


def _chosen(visit: Visit, digest: PastDigest) -> Sequence[PastSection]:
    number = visit.field("section")
    if found := [s for s in digest.sections if number in ("", str(s.number))]:
        return found
    raise HTTPException(404, "This digest has no section of that number.")


def _on_page(section: PastSection, page: int, room: int) -> Sequence[int]:
    end = len(section.cards) + page * room
    return section.pks[0 if page == 1 else end - room : end]


def _entry(section: PastSection, pk: int, card: Card) -> tuple[Entry, bool]:
    """And whether it had a card in the digest. Only those have a stored reason."""
    if pk not in section.cards:
        return Entry(card, ()), False
    why, also = section.cards[pk]
    return Entry(card, reason(card.paper, section.heading.kind, why), tuple(also)), True


def _verdict(
    visit: Visit, conn: Connection, token: str
) -> tuple[PastDigest, PastSection, Card, bool]:
    digest, liked = _digest(visit, conn, "feedback", token), bool(visit.field("more"))
    paper_id = visit.field("more" if liked else "less")
    # PostgreSQL refuses text with a NUL in it.
    pk = paper_store.pks_of(conn, [paper_id]).get(paper_id) if paper_id.isprintable() else None
    for section in digest.sections:
        if pk is not None and pk in section.pks:
            return digest, section, load_cards(conn, visit.library.catalogue, [pk])[pk], liked
    raise HTTPException(404, "That paper is not in this digest.")
