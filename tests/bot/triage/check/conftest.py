import pytest

from bot.triage.answer import Advice, Source, Statement
from bot.triage.check import Seen, failures
from bot.triage.dossier import Dossier
from bot.triage.library import Library
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue
from knowledge.diagnosis.results import Diagnosis
from knowledge.reading import read_report
from tests.bot.triage.check.scene import FILES, LATER, OFFERED, REPORT


@pytest.fixture(scope="session")
def tunekit(released_project):
    return released_project({("0.4.2", "2025-03-01"): FILES, ("0.5.0", "2025-09-01"): LATER})


@pytest.fixture(scope="session")
def check(tunekit):
    """The failures of an answer that has one step, or whatever `fields` say."""
    usual = read_report("Training fails", REPORT, project="tunekit")

    def check(text="", command=None, *, orders="", endorsed=(), project=tunekit, index=None, **fields):
        body = f"{REPORT}\n{orders}"
        report = read_report("Training fails", body, project="tunekit") if orders else usual
        thread = Thread(title="Training fails", body=body, repository="acme/tunekit", number=900)
        library = Library(home="acme/tunekit", project=project, packages=index and index.view())
        dossier = Dossier(thread, report, Diagnosis(), Catalogue.builtin(), 0.5, library)
        seen = Seen([body, *endorsed], {url: Source(url=url, title="") for url in OFFERED}, list(endorsed))
        return failures(Statement(speak=True, steps=(Advice(text=text, command=command),), **fields), dossier, seen)

    return check
