"""The templates, and what they can call."""

from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from notifier.channels import wording
from notifier.digests.standing import local_time
from notifier.papers import mathml
from notifier.settings import Settings


@cache
def static_files() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(__file__).with_name("static").iterdir()}


def environment(settings: Settings, root: str) -> Environment:
    def url(*parts: str, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{root}/{'/'.join(quote(part, safe='') for part in parts)}{given and '?'}{given}"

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
    templates.filters.update(maths=_maths, local_time=local_time, number="{:,}".format)
    return templates


@lru_cache(maxsize=4096)
def _maths(tex: str) -> Markup:
    return Markup(mathml.to_html(tex))
