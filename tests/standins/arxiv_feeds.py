"""arXiv's RSS feeds, Query API and HTML pages. Each gives a status and a body."""

import re

from tests.standins.arxiv_archive import xml_text

ID = re.compile(r"(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(v\d+)?")


def rss(archive, query, limit):
    if not re.fullmatch(r"[a-z-]+(\.[\w-]+)?(\+[a-z-]+(\.[\w-]+)?)*", query):
        return 400, "<rss><channel><title>Feed error for query</title></channel></rss>"
    wanted = set(query.split("+"))
    published = f"<pubDate>{archive.today:%a, %d %b %Y} 00:00:00 -0400</pubDate>"
    items = []
    for state in archive.public():
        inside = [bool({c, c.partition(".")[0]} & wanted) for c in state.categories]
        if state.stamp != archive.today or not any(inside):
            continue
        if state.event == "edit":
            before = archive.first(state.row["id"])
            if before.categories == state.categories:
                continue
            kind = "cross"
        elif state.event == "new":
            kind = "new" if inside[0] else "cross"
        else:
            kind = "replace" if inside[0] else "replace-cross"
        items.append((kind == "new", _rss_item(state, kind, published)))
    items.sort(key=lambda item: item[0])  # The silent cap cuts new papers first.
    return 200, (
        '<rss xmlns:arxiv="http://arxiv.org/schemas/atom" version="2.0" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>'
        f"<title>{query} updates on arXiv.org</title>{published}"
        f"{''.join(xml for _, xml in items[:limit])}</channel></rss>"
    )


def _rss_item(state, kind, published):
    row = state.row
    name = f"{row['id']}v{len(state.versions)}"
    return (
        f"<item><title>{xml_text(row['title'])}</title><link>https://arxiv.org/abs/{row['id']}</link>"
        f"<description>arXiv:{name} Announce Type: {kind} \nAbstract: {xml_text(row['abstract'])}"
        f'</description><guid isPermaLink="false">oai:arXiv.org:{name}</guid>'
        f"{''.join(f'<category>{c}</category>' for c in state.categories)}{published}"
        f"<arxiv:announce_type>{kind}</arxiv:announce_type>"
        f"<dc:creator>{xml_text(state.authors)}</dc:creator></item>"
    )


def api(archive, args):
    ids = [id for id in args.get("id_list", "").split(",") if id]
    if len(ids) > 300:
        return 400, "<!DOCTYPE html><html><body><h1>Bad Request</h1></body></html>"
    if not ids or not all(map(ID.fullmatch, ids)):
        entry = (
            "<entry><id>https://arxiv.org/api/errors#incorrect_id_format</id>"
            "<title>Error</title><summary>incorrect id format</summary></entry>"
        )
        return 400, _feed(entry, 1)
    found = [state for id in ids if (state := archive.current(ID.fullmatch(id)[1]))]
    start = int(args.get("start", 0))
    page = found[start : start + int(args.get("max_results", 10))]
    return 200, _feed("".join(map(_api_entry, page)), len(found))


def _api_entry(state):
    row = state.row
    url = f"http://arxiv.org/abs/{row['id']}v{len(state.versions)}"
    categories = "".join(f'<category term="{c}"/>' for c in sorted(state.categories))
    authors = "".join(f"<author><name>{xml_text(name)}</name></author>" for name in row["authors"])
    return (
        f"<entry><id>{url}</id><title>{xml_text(row['title'])}</title>"
        f"<updated>{state.versions[-1][0]:%Y-%m-%dT%H:%M:%SZ}</updated>"
        f'<link href="{url}" rel="alternate" type="text/html"/>'
        f"<summary>{xml_text(row['abstract'])}</summary>{categories}"
        f"<published>{state.versions[0][0]:%Y-%m-%dT%H:%M:%SZ}</published>"
        f"<arxiv:comment>{xml_text(row.get('comments'))}</arxiv:comment>"
        f'<arxiv:primary_category term="{state.categories[0]}"/>{authors}</entry>'
    )


def _feed(entries, total):
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom" '
        'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"><title>arXiv Query</title>'
        f"<opensearch:totalResults>{total}</opensearch:totalResults>{entries}</feed>"
    )


def html(archive, name):
    id = re.sub(r"v\d+$", "", name)
    state = archive.current(id)
    if not state or "affiliations" not in state.row:
        return 404, "No HTML for this paper"
    contacts = "".join(
        '<span class="ltx_contact ltx_role_affiliation">'
        f'<span class="ltx_contact_name">Affiliation: </span>{xml_text(place)}</span>'
        for place in state.row["affiliations"]
    )
    return 200, f'<html><body><div class="ltx_authors">{contacts}</div></body></html>'
