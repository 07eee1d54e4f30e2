"""Asking about a topic. It takes a POST, so no crawler can spend a model's calls."""

from fastapi import APIRouter
from starlette.responses import Response

from notifier.answers.ask import ask
from notifier.digests.cards import load_cards
from notifier.errors import InputError
from notifier.follows.specs import checked_name
from notifier.store import papers as paper_store
from notifier.topics.spec import TopicSpec
from notifier.web.visit import Posted, Viewed

router = APIRouter()


@router.get("/ask")
def reloaded(visit: Viewed) -> Response:
    return visit.redirect(visit.site.url("search", q=visit.field("topic")) + "#ask")


@router.post("/ask")
def answer(visit: Posted) -> Response:
    library, name, question = visit.library, checked_name(visit.field("topic")), visit.field("q")
    entry = library.catalogue.find(name)
    asked = {"name": name, "slug": entry and entry.slug, "question": question}
    try:
        with visit.site.questions.turn(visit.client, visit.now):
            found = ask(library, TopicSpec(name), question, visit.now)
    except InputError as error:
        return visit.page("answer.html", 400, answer=None, error=str(error), **asked)
    with library.db.read() as conn:
        pks = paper_store.pks_of(conn, found.citations)
        cards = load_cards(conn, library.catalogue, pks.values())
    cited = {id_: cards[pks[id_]] for id_ in found.citations if pks.get(id_) in cards}
    return visit.page("answer.html", answer=found, cited=cited, error="", **asked)
