"""Pages from templates, in which everything is escaped unless a filter here has sanitised it."""

from datetime import UTC, datetime
from urllib.parse import quote

from aiohttp import web
from cachetools.func import lru_cache, ttl_cache
from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.server.web.site import installs, markdown, public, wording
from bot.server.web.site.context import SITE
from bot.triage import meanings
from knowledge.catalogue import advice
from knowledge.platforms.builds import PACKAGES

EXCERPT_SECONDS = 600  # so that a deleted comment's words do not stay in memory for long

_templates = Environment(
    loader=PackageLoader("bot.server.web.site"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    comment=markdown.comment,
    code=markdown.code,
    # For short stored text only, never for what a visitor pasted: a cache is a store.
    excerpt=ttl_cache(maxsize=2048, ttl=EXCERPT_SECONDS)(markdown.comment),
    prose=lru_cache(maxsize=1024)(markdown.prose),
    inline=lru_cache(maxsize=2048)(markdown.inline),
    advice=advice.advice,
    package=installs.package_of,
    errors=public.errors_of,
    causes=public.fixes_for,
    meaning=meanings.meaning,
    setup=wording.setup,
    named=wording.display_name,
    explained=wording.explain,
    sentence=wording.sentence,
    percent=lambda share: f"{share:.0%}",
    counted=wording.counted,
    segment=lambda text: quote(text, safe=""),
    day=lambda moment: f"{moment.day} {moment:%b %Y}".replace(" ", "\N{NO-BREAK SPACE}"),
    minute=lambda moment: f"{datetime.astimezone(moment, UTC):%Y-%m-%d %H:%M} UTC",
)
_templates.globals["PACKAGES"] = PACKAGES
_templates.tests["about_versions"] = advice.depends_on_versions
# A thread's address comes from a file, which could say `javascript:`.
_templates.tests["web"] = lambda url: bool(url) and url.startswith(("https://", "http://"))


def root(request: web.Request) -> str:
    """The way from this page to the site's top. Links are relative, so a proxy may mount the site under any path."""
    return "../" * (request.rel_url.raw_path.count("/") - 1) or "./"


def render(request: web.Request, template: str, **values: object) -> web.Response:
    site = request.app[SITE]
    frame = {"has_maintainers": site.settings.maintainer_token is not None, "has_model": site.model is not None}
    page = _templates.get_template(template).render(root=root(request), **frame, **values)
    return web.Response(text=page, content_type="text/html")


def redirect(request: web.Request, path: str) -> web.Response:
    """`path` is from the site's top, without a leading slash."""
    return web.Response(status=303, headers={"Location": root(request) + path})
