"""The public pages: home, topics, previews of any topic, and feeds."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.clock import day_of
from notifier.follows.specs import checked_name
from notifier.store import state
from notifier.topics import search
from notifier.topics.catalogue import Entry
from notifier.topics.matching import MATCHED
from notifier.topics.names import slug as slug_of
from notifier.topics.trending import trending
from notifier.web.topicview import shelf_of, topic_view
from notifier.web.visit import Viewed, Visit

router = APIRouter()

PAGE = 20  # cards
FEED = 100  # entries
_TRENDS = 6


@router.get("/")
def home(visit: Viewed) -> Response:
    if visit.field("q"):
        return preview(visit)
    return visit.html(_cached(visit, "home", partial(_home, visit)))


@router.get("/topics")
def topics(visit: Viewed) -> Response:
    return visit.redirect(visit.site.url() + "#catalogue")


@router.get("/topics/{slug}")
def topic(visit: Viewed, slug: str) -> Response:
    if not (entry := visit.library.catalogue.by_slug(slug)):
        return _other_name(visit, slug)
    page = visit.page_number()
    render = partial(_topic, visit, entry.name, page)
    return visit.html(_cached(visit, f"{slug}:{page}", render, learns=True))


@router.get("/topics/{slug}/feed.atom")
def feed(visit: Viewed, slug: str) -> Response:
    if not (entry := visit.library.catalogue.by_slug(slug)):
        return _other_name(visit, slug, "feed.atom")
    render = partial(_feed, visit, entry.name)
    return _atom(_cached(visit, f"{slug}:feed", render, learns=True))


@router.get("/search")
def preview(visit: Viewed) -> Response:
    if not visit.field("q"):
        return visit.redirect(visit.site.url())
    name = checked_name(visit.field("q"))
    if entry := visit.library.catalogue.find(name):
        return visit.redirect(visit.site.url("topics", entry.slug))
    with visit.site.searches.turn(visit.client, visit.now):
        return visit.html(_topic(visit, name, visit.page_number()))


@router.get("/search/feed.atom")
def preview_feed(visit: Viewed) -> Response:
    name = checked_name(visit.field("q"))
    with visit.site.searches.turn(visit.client, visit.now):
        return _atom(_feed(visit, name))


def _cached(visit: Visit, name: str, render: Callable[[], str], learns: bool = False) -> str:
    with visit.library.db.read() as conn:
        matched = state.get(conn, MATCHED, 0)

    def make() -> str:
        # Before the first match pass, a catalogue topic is as costly as any other.
        costly = learns and not matched
        with visit.site.searches.turn(visit.client, visit.now) if costly else nullcontext():
            return render()

    key = (name, day_of(visit.now), matched, visit.library.catalogue.stamp)
    return visit.site.pages.get(key, visit.now, make)


def _home(visit: Visit) -> str:
    library = visit.library
    shelf = shelf_of(library, day_of(visit.now))
    fields: dict[str, list[Entry]] = defaultdict(list)
    for entry in library.catalogue.entries:
        fields[entry.field].append(entry)
    trends = trending(library, shelf.day, _TRENDS)
    return visit.render("home.html", shelf=shelf, trends=trends, fields=fields)


def _topic(visit: Visit, name: str, page: int) -> str:
    library = visit.library
    view = topic_view(library, name, day_of(visit.now), (page - 1) * PAGE, PAGE)
    if page > 1 and not view.entries:
        raise HTTPException(404, "This topic does not have that many pages.")
    return visit.render(
        "topic.html",
        view=view,
        page=page,
        pages=-(-view.overview.total // PAGE),
        suggestions=[] if view.overview.slug else search.suggestions(library, name),
    )


def _feed(visit: Visit, name: str) -> str:
    view = topic_view(visit.library, name, day_of(visit.now), 0, FEED)
    return visit.render("feed.xml", view=view, key=slug_of(name))


def _atom(text: str) -> Response:
    headers = {"Cache-Control": "public, max-age=900"}
    return Response(text, headers=headers, media_type="application/atom+xml; charset=utf-8")


def _other_name(visit: Visit, slug: str, *rest: str) -> Response:
    words, catalogue = slug[:200].replace("-", " "), visit.library.catalogue
    if entry := catalogue.find(words):
        return visit.redirect(visit.site.url("topics", entry.slug, *rest))
    return visit.page("no_topic.html", 404, words=words)
