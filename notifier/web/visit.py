"""One request as a route sees it: the site, the time, the form, and ways to answer."""

import ipaddress
import re
import secrets
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse, Response

from notifier.web.site import Site

# Stands in a form for its visitor's token, so a page can be cached. Escaped text cannot hold it.
_TOKEN_PLACE = "<!--csrf-->"
_COOKIE = "notifier_csrf"
_NONCE = re.compile("[0-9a-f]{32}")


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: Site = request.app.state.site
        self.library = self.site.library
        self.now = self.site.clock()
        self.form = FormData()

    @property
    def client(self) -> str:
        """What limits count by. One IPv6 customer has a whole /64."""
        host = self.request.client.host if self.request.client else ""
        try:
            address = ipaddress.IPv6Address(host)
        except ValueError:
            return host
        return str(address.ipv4_mapped or ipaddress.IPv6Address(int(address) >> 64 << 64))

    def field(self, name: str) -> str:
        """A value of the posted form, or else of the query."""
        value = self.form.get(name, self.request.query_params.get(name, ""))
        return value.strip() if isinstance(value, str) else ""

    def page_number(self) -> int:
        typed = self.field("page") or "1"
        if not re.fullmatch("[1-9][0-9]{0,5}", typed):
            raise HTTPException(404, "There is no page of that number.")
        return int(typed)

    def render(self, template: str, **context: Any) -> str:
        return self.site.templates.get_template(template).render(context)

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        return self.html(self.render(template, **context), status)

    def html(self, text: str, status: int = 200) -> Response:
        if _TOKEN_PLACE not in text:
            return HTMLResponse(text, status)
        nonce = self._nonce() or secrets.token_hex(16)
        field = f'<input type="hidden" name="csrf" value="{self.site.tokens.sign("csrf", nonce)}">'
        response = HTMLResponse(text.replace(_TOKEN_PLACE, field), status)
        secure = self.request.scope["scheme"] == "https"
        response.set_cookie(_COOKIE, nonce, secure=secure, httponly=True, samesite="lax")
        return response

    def redirect(self, path: str) -> Response:
        return RedirectResponse(path, 303)

    def is_own_form(self) -> bool:
        """A sibling subdomain can plant a cookie, so the browser's own word counts as well."""
        if self.request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return False
        nonce = self.site.tokens.verify("csrf", self.field("csrf"), self.now)
        return nonce is not None and nonce == self._nonce()

    def _nonce(self) -> str | None:
        nonce = self.request.cookies.get(_COOKIE, "")
        return nonce if _NONCE.fullmatch(nonce) else None


async def _viewed(request: Request) -> Visit:
    return Visit(request)


async def _posted(request: Request) -> Visit:
    visit = Visit(request)
    visit.form = await request.form(max_files=0, max_fields=50)
    if not visit.is_own_form():
        raise HTTPException(
            403,
            "This form is out of date, or came from another site. Go back, reload the page and "
            "send it again. Forms here need a cookie.",
        )
    return visit


Viewed = Annotated[Visit, Depends(_viewed)]
Posted = Annotated[Visit, Depends(_posted)]  # refuses a form that no page of ours sent
