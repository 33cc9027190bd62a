"""What users wrote for a release, and the names that it gave them, work in every later one."""

import json
import tomllib
from pathlib import Path

import pytest

from bot.conversation.config import SettingsFile
from bot.state.marker import read_marker, unstamp
from indexer.threads import Comment
from tests.released.interface import interface

HERE = Path(__file__).parent


@pytest.fixture(params=["0.2.0", "0.3.0"])  # the names of 0.2.0 include all those of 0.1.0
def release(request):
    return HERE / request.param


def marker_of(release):
    comment = Comment(body=(HERE / release / "comment.md").read_text(), user={"login": "triage[bot]"})
    assert unstamp(comment.body) == "A reply."
    return read_marker(comment, "triage[bot]")


def test_no_name_has_gone(release):
    now, then = interface(), json.loads((release / "interface.json").read_text())
    assert {kind: gone for kind, names in then.items() if (gone := set(names) - set(now[kind]))} == {}


def test_a_project_s_fix_file_still_passes_its_examples(cli, release):
    assert "stale-kernels.toml: 4 of 4 pass" in cli("fixes", "test", release / "fixes").stdout


def test_a_repository_s_settings_keep_their_values(release):
    written = tomllib.loads((release / "gpu-triage.toml").read_text())
    assert SettingsFile(**written).model_dump(mode="json", include=set(written)) == written


def test_a_model_s_comment_is_still_known_as_the_model_s():
    assert marker_of("0.3.0").provenance == {"written_by": "model", "proof": "model", "confidence": "medium"}


def test_a_posted_comment_is_still_known_as_ours():
    marker = marker_of("0.2.0")
    assert (marker.kind, marker.likely, marker.fix, marker.approved) == (
        "diagnosis",
        "out-of-memory",
        "out-of-memory",
        "12",
    )
    assert (marker.asks, marker.logs, marker.written_by) == (True, ("abcdef012345",), "rules")
