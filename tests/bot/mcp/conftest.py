import os
import subprocess

import pytest

from indexer.index import Index
from indexer.storage.database import open_database
from tests.bot.server.site import corpus


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """Public threads, and one of the private hidden/vault."""
    index = Index(open_database(f"sqlite:///{tmp_path_factory.mktemp('cases') / 'gpu-triage.sqlite'}"))
    index.add(thread for thread in corpus.threads() if thread.number < 10)
    yield index
    index.engine.dispose()


@pytest.fixture(scope="session")
def checkouts(tmp_path_factory):
    """The folders of two projects, by repository."""
    histories = {
        "example/project": {
            "1.0": {"tunekit/engine.py": "def load(path):\n    return open(path)\n", "requirements.txt": "quokka\n"},
            "1.1": {"tunekit/engine.py": "def load(path, strict):\n    return open(path)\n"},
        },
        "hidden/vault": {"2.0": {"vault.py": "def load():\n    return 'zanzibar'\n", "requirements.txt": "zanzibar\n"}},
    }
    folders = {name: tmp_path_factory.mktemp("checkout") for name in histories}
    for name, history in histories.items():
        for version, files in history.items():
            release(folders[name], version, files)
    return folders


def release(folder, version, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", f"Release {version}"], ["tag", version]):
        subprocess.run([*git, *command], cwd=folder, env={"PATH": os.environ["PATH"]}, check=True, capture_output=True)
