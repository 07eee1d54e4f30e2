"""The templates, and what they can call."""

import re
from functools import cache, lru_cache, partial
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from notifier.answers.question import MAX_QUESTION
from notifier.channels import wording
from notifier.digests.signup import why_closed
from notifier.digests.standing import local_time
from notifier.follows.limits import MAX_NAME
from notifier.papers import mathml
from notifier.settings import Settings
from notifier.typed import INVISIBLE

_FITS_A_PHONE = 18  # signs in a formula


@cache
def static_files() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(__file__).with_name("static").iterdir()}


def path_to(root: str, *parts: str, **query: object) -> str:
    """Empty values are left out of the query."""
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{root}/{'/'.join(quote(part, safe='') for part in parts)}{given and '?'}{given}"


def environment(settings: Settings, root: str) -> Environment:
    url = partial(path_to, root)

    @cache
    def static(name: str) -> str:
        return url("static", name, v=sha256(static_files()[name]).hexdigest()[:10])

    templates = Environment(
        loader=PackageLoader("notifier.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(url=url, static=static, settings=settings, wording=wording)
    templates.globals.update(
        signup_closed=why_closed(settings),
        origin=(settings.public_url or "").removesuffix(root),
        longest_name=MAX_NAME,
        longest_question=MAX_QUESTION,
    )
    templates.filters.update(maths=_maths, local_time=local_time, number="{:,}".format, xml=_xml)
    return templates


def _xml(text: str) -> str:
    """One control character would make a whole feed unreadable."""
    return " ".join(INVISIBLE.sub("", text).split())


@lru_cache(maxsize=4096)
def _maths(tex: str) -> Markup:
    return Markup(re.sub("<math(.*?</math>)", _scrollable, mathml.to_html(tex)))


def _scrollable(formula: re.Match[str]) -> str:
    """A formula cannot break across lines, so a long one scrolls, by keyboard too."""
    signs = len(re.sub("<[^>]*>", "", formula[0]))
    return f'<math tabindex="0"{formula[1]}' if signs > _FITS_A_PHONE else formula[0]
