"""The site on loopback, in a thread of this process, over a real index, journal and job database."""

import asyncio
import json
import re
from html import unescape
from html.parser import HTMLParser
from http.client import HTTPConnection
from threading import Thread
from typing import NamedTuple
from urllib.parse import urlencode

from aiohttp import web
from sqlalchemy import text

from bot.probe.store import ProbeStore
from bot.server.jobs import Jobs
from bot.server.web import site
from bot.settings import Settings
from bot.state.journal import Journal
from indexer.storage.database import open_database
from indexer.threads import ThreadRef

TOKEN = "correct-horse-battery-staple"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
PATIENCE = 300
USUAL = {"site_rate_limit": 0, "maintainer_token": TOKEN}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text, self._html = [], "", str(html)
        self.feed(str(html))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def box(self, name):
        """What a text area holds."""
        return unescape(re.search(rf'<textarea[^>]* name="{name}"[^>]*>\n?(.*?)</textarea>', self._html, re.DOTALL)[1])

    def chosen(self):
        return [option["value"] for option in self.all("option") if "selected" in option]

    def links(self, holding=""):
        return [link["href"] for link in self.all("a") if holding in link.get("href", "")]

    def assert_inert(self):
        for tag, attributes in self.elements:
            assert tag not in ("iframe", "style", "object", "embed", "base")
            assert tag != "script" or attributes.get("src", "").endswith("static/site.js")
            assert not any(name.startswith("on") or name == "style" for name in attributes)
            assert not attributes.get("href", "").strip().lower().startswith(("javascript:", "data:"))
            assert "src" not in attributes or attributes["src"].endswith(("static/icon.svg", "static/site.js"))


class Answer(NamedTuple):
    status: int
    headers: dict
    body: str

    @property
    def page(self):
        return Page(self.body)

    @property
    def json(self):
        return json.loads(self.body)


class Served:
    def __init__(self, index, data, *, started=None, engine=None, **settings):
        data.mkdir(exist_ok=True)
        self.settings = Settings(data=data, **USUAL | settings)
        engine = engine or open_database(f"sqlite:///{data / 'state.sqlite'}")
        self.index, self.journal, self.probes = index, Journal(engine), ProbeStore(engine)
        self.jobs = Jobs(self.settings)
        self.app = web.Application(client_max_size=25 << 20)
        self.app.router.add_post("/webhook", _count_bytes)
        parts = {"index": index, "journal": self.journal, "jobs": self.jobs, "probes": self.probes}
        site.setup(self.app, **parts, settings=self.settings, started=started)

    def __enter__(self):
        self.loop = asyncio.new_event_loop()
        self._thread = Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        self.run(self._listen())
        return self

    def __exit__(self, *_):
        self.run(self._runner.cleanup())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()
        self.jobs.close()

    async def _listen(self):
        self._runner = web.AppRunner(self.app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(PATIENCE)

    def request(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, dict(response.headers), response.read().decode())
        finally:
            connection.close()

    def get(self, path, headers=None, **query):
        return self.request("GET", f"{path}?{urlencode(query)}" if query else path, headers=headers)

    def submit(self, path, headers=None, **fields):
        return self.request("POST", path, urlencode(fields), FORM | (headers or {}))

    def post(self, path, **document):
        return self.request("POST", path, json.dumps(document), {"Content-Type": "application/json"})

    def sign_in(self):
        return {"Cookie": self.submit("/maintainers/sign-in", token=TOKEN).headers["Set-Cookie"].partition(";")[0]}

    def fail_job(self, job_id, number):
        """Leaves a job as a server does that has run out of attempts."""
        self.run(self.jobs.enqueue_thread(ThreadRef(repository="example/project", number=number), None, job_id))
        engine = open_database(self.settings.jobs_database)
        with engine.begin() as connection:
            failing = text("UPDATE workflow_status SET status = 'ERROR' WHERE workflow_uuid = :id")
            connection.execute(failing, {"id": job_id})
        engine.dispose()


async def _count_bytes(request):
    return web.Response(status=202, text=str(len(await request.read())))
