from contextlib import ExitStack

import pytest

from bot.server.web import mcp
from indexer.cases import Scope
from indexer.index import Index
from indexer.storage.database import open_database
from tests.bot.server.site import corpus
from tests.bot.server.site.browser import chromium
from tests.bot.server.site.served import Served


@pytest.fixture(scope="session")
def filled_index(tmp_path_factory):
    """Shared, so a test that changes it must change it back."""
    folder = tmp_path_factory.mktemp("site-index")
    index = Index(open_database(f"sqlite:///{folder / 'index.sqlite'}"))
    index.add(corpus.threads())
    yield index
    index.engine.dispose()


@pytest.fixture(scope="session")
def case_ids(filled_index):
    return {case.number: case.id for case in filled_index.store.cases(Scope(all_private=True))}


@pytest.fixture(scope="module")
def site(filled_index, tmp_path_factory):
    served = Served(filled_index, tmp_path_factory.mktemp("site"))
    mcp.setup(served.app, served.settings)
    with served:
        yield served


@pytest.fixture
def serve(tmp_path):
    """A site of the test's own, with other settings or another index."""
    with ExitStack() as stack:
        yield lambda index, **settings: stack.enter_context(Served(index, tmp_path / "site", **settings))


@pytest.fixture
def back_office(filled_index, serve):
    """A site with the tables of the job queue, which the maintainers' pages read."""
    served = serve(filled_index)
    served.jobs.create_tables()
    return served


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards checks that nothing ran, was blocked or was fetched from elsewhere."""
    contexts, trouble = [], []

    def open_page(site, path, **options):
        contexts.append(context := browser.new_context(base_url=site.url, **options))
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("console", lambda line: "Content Security Policy" in line.text and trouble.append(line.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: request.url.startswith(site.url) or trouble.append(request.url))
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []
