"""What users wrote for a release, and the names that it gave them, work in every later one."""

import json
import tomllib
from pathlib import Path

from bot.conversation.config import SettingsFile
from bot.state.marker import read_marker, unstamp
from indexer.threads import Comment
from tests.released.interface import interface

RELEASE = Path(__file__).parent / "0.2.0"  # its names include all those of 0.1.0


def test_no_name_has_gone():
    now, then = interface(), json.loads((RELEASE / "interface.json").read_text())
    assert {kind: gone for kind, names in then.items() if (gone := set(names) - set(now[kind]))} == {}


def test_a_project_s_fix_file_still_passes_its_examples(cli):
    assert "stale-kernels.toml: 4 of 4 pass" in cli("fixes", "test", RELEASE / "fixes").stdout


def test_a_repository_s_settings_keep_their_values():
    written = tomllib.loads((RELEASE / "gpu-triage.toml").read_text())
    assert SettingsFile(**written).model_dump(mode="json", include=set(written)) == written


def test_a_posted_comment_is_still_known_as_ours():
    comment = Comment(body=(RELEASE / "comment.md").read_text(), user={"login": "triage[bot]"})
    marker = read_marker(comment, "triage[bot]")
    assert (marker.kind, marker.likely, marker.fix, marker.approved) == (
        "diagnosis",
        "out-of-memory",
        "out-of-memory",
        "12",
    )
    assert (marker.asks, marker.logs, unstamp(comment.body)) == (True, ("abcdef012345",), "A reply.")
