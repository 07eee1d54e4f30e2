import logging
import socket

import httpx
import pytest

from notifier.clock import system_clock
from notifier.errors import InputError
from notifier.topics.library import Library
from notifier.web.guard import MAX_FORM
from notifier.web.server import serving
from tests.web.site import TOPIC, link, page, words
from tests.world import ADA


def test_a_form_needs_its_own_visitors_token(site):
    manage = link(site.join(), "manage")
    with httpx.Client(trust_env=False) as stranger:
        theirs = page(stranger.get(site.url + TOPIC)).forms[-1].fields["csrf"]
    before = site.stored()
    for at, button in (
        (TOPIC, "Follow"),
        (TOPIC, "Ask"),
        ("/manage", "Send me a link"),
        (manage, "Pause"),
        (f"{manage}/delete", "Delete everything"),
    ):
        for token in ("", theirs):
            assert site.submit(at, button, email=ADA, csrf=token).status_code == 403
        assert site.submit(at, button, {"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert site.stored() == before


def test_pages_have_a_strict_policy_and_send_no_referrer(site):
    for path in ("/", TOPIC, "/manage/x", "/nowhere"):
        response = site.get(path)
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert "unsafe" not in response.headers["content-security-policy"]
        assert response.headers["referrer-policy"] == "no-referrer"
        assert response.headers["cache-control"] == "no-store"


def test_a_large_request_is_refused_with_or_without_a_length(site):
    assert site.http.post("/follow", content=b"x" * (MAX_FORM + 1)).status_code == 413
    assert site.http.post("/follow", content=iter([b"x" * MAX_FORM, b"x"])).status_code == 413
    assert site.get("/search", params={"q": "x" * 9000}).status_code == 414


def test_the_log_holds_no_token_address_or_query(site, caplog):
    caplog.set_level(logging.DEBUG)
    manage = link(site.join(), "manage")
    for url in (manage, f"{manage}/mistyped", "/search?q=hush"):
        site.get(url)
    logged = "\n".join(
        record.getMessage()
        for record in caplog.records
        if record.name.startswith(("notifier.web", "uvicorn"))
    )
    assert "GET /manage/{token} 200" in logged
    for secret in (manage[-20:], site.confirmation[-20:], ADA, "hush", "127.0.0.1"):
        assert secret not in logged


def test_a_forwarded_address_is_believed_only_from_a_trusted_proxy(open_site, monkeypatch):
    monkeypatch.setattr("notifier.digests.signup.PER_CLIENT", 1)
    site = open_site(trusted_proxies="192.0.2.200")
    clients = ({"X-Forwarded-For": f"192.0.2.{n}"} for n in (1, 2))
    assert [site.submit(TOPIC, "Follow", c, email=ADA).status_code for c in clients] == [200, 429]


def test_a_public_url_with_a_path_works_whether_or_not_the_proxy_strips_it(open_site):
    site = open_site(public_url="https://example.org/papers")
    for path in (TOPIC, f"/papers{TOPIC}"):
        local = page(site.get(path)).xpath("(//@href | //@src | //@action)[starts-with(., '/')]")
        assert "/papers/follow" in local
        assert all(url.startswith("/papers/") for url in local)


def test_health_and_metrics_answer_for_monitors(site):
    assert site.get("/healthz").status_code == 503
    site.world.tick()
    assert site.get("/healthz").json() == {"healthy": True, "problems": []}
    assert site.http.head("/healthz").status_code == 200
    assert "# TYPE" in site.get("/metrics").text


def test_an_empty_install_says_how_to_get_papers(settings):
    library = Library(settings)
    with serving(library, system_clock, "127.0.0.1", 0) as url:
        for path in ("/", TOPIC, "/search?q=clay"):
            assert "No papers are stored" in words(httpx.get(url + path, trust_env=False))
    with pytest.raises(httpx.ConnectError):
        httpx.get(url, trust_env=False)
    library.close()


def test_a_taken_port_is_named(settings):
    library = Library(settings)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = serving(library, system_clock, "127.0.0.1", taken.getsockname()[1])
        with pytest.raises(InputError, match="--port"), server:
            pass
    library.close()
