import re
import tomllib
from pathlib import Path

import pytest

from knowledge.base import UserError
from knowledge.catalogue.conditions import FACTS, FAMILIES
from knowledge.catalogue.fixes import MAX_FILE_CHARS, MAX_FILES, Catalogue
from knowledge.catalogue.phrases import shared_sets
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.examples import failures, report_of
from knowledge.diagnosis.match import hits
from knowledge.platforms.error_codes import lookup
from knowledge.tables import read_data
from tests.knowledge.diagnosis.helpers import diagnosed, likely

FIXES = Catalogue.builtin().fixes
DOCS = (Path(__file__).parents[3] / "docs" / "known-fixes.md").read_text("utf-8")
MESSAGES = tomllib.loads(read_data("messages.toml")).keys()
OWN = """
title = "The mesh cache is stale"
summary = "the mesh cache was written by another version"

[[symptoms]]
says = ["bad magic in * mesh cache"]
weight = 9

[[steps]]
text = "Delete the cache."
"""


@pytest.mark.parametrize("fix", FIXES, ids=lambda fix: fix.name)
def test_each_fix_stands_where_its_examples_say(fix):
    assert failures(fix, Catalogue.builtin()) == []


@pytest.mark.parametrize("fix", FIXES, ids=lambda fix: fix.name)
def test_each_sign_has_an_example_and_each_fix_a_near_miss(fix):
    scenes = [Scene.of(report_of(example)) for example in fix.examples]
    kinds = ("symptoms", "clues", "refutations")
    fired = {hit.sign for scene in scenes for kind in kinds for hit in hits(fix, kind, scene)}
    assert fired == {sign.id for sign in fix.signs}
    assert {"absent", "silent"} & {example.expect for example in fix.examples}


@pytest.mark.parametrize("fix", FIXES, ids=lambda fix: fix.name)
def test_each_fix_is_complete(fix):
    assert fix.sources and fix.description and fix.examples and not fix.impossible
    assert Catalogue.builtin().get(fix.cause).cause == fix.cause
    assert f"`{fix.name}`" in DOCS
    for code in (code for sign in fix.symptoms + fix.clues for code in sign.errors):
        assert code in MESSAGES or re.fullmatch(r"Xid \d+", code) or lookup(code)[0].code == code


def test_every_failure_message_that_is_read_has_a_fix():
    assert MESSAGES - {code for fix in FIXES for code in fix.error_codes} == set()


def test_the_docs_name_every_fact_and_shared_set():
    names = [*FACTS, *(f"{family}.NAME" for family in FAMILIES), *(f"@{name}" for name in shared_sets())]
    assert [name for name in names if f"`{name}`" not in DOCS] == []


def test_the_example_in_the_docs_works():
    catalogue = Catalogue.builtin().extended({"stale-kernel-cache.toml": DOCS.split("```toml\n")[1].split("```")[0]})
    assert failures(catalogue.get("stale-kernel-cache"), catalogue) == []


@pytest.mark.parametrize("text", [OWN, "\ufeff" + OWN, OWN.replace("\n", "\r\n")])
def test_a_project_adds_a_fix(text):
    catalogue = Catalogue.builtin().extended({"fixes/mesh-cache.toml": text})
    diagnosis = diagnosed("Crash on start\nError: Bad magic in /var/x mesh cache", catalogue=catalogue)
    assert likely(diagnosis) == ["mesh-cache"]
    assert Catalogue.builtin().get("mesh-cache") is None


def test_a_project_replaces_a_fix_by_its_name():
    catalogue = Catalogue.builtin().extended({"fabric-manager.toml": OWN})
    assert len(catalogue.fixes) == len(FIXES)
    assert catalogue.get("fabric-manager").title == "The mesh cache is stale"


def test_a_projects_narrow_fix_wins_a_tie_and_reports_its_cause():
    text = 'cause = "fabric-manager"' + OWN.replace("bad magic in * mesh cache", "error 802").replace("9", "10")
    catalogue = Catalogue.builtin().extended({"our-cluster.toml": text})
    cause = diagnosed("No CUDA\nCUDA error 802: system not yet initialized", catalogue=catalogue).causes[0]
    assert (cause.id, cause.fix) == ("fabric-manager", "our-cluster")


@pytest.mark.parametrize(("weight", "confidence"), [(3, None), (4, "possible"), (8, "likely")])
def test_a_projects_weights_need_no_fitting(weight, confidence):
    catalogue = Catalogue.builtin().extended({"mesh-cache.toml": OWN.replace("9", str(weight))})
    shown = diagnosed("Crash on start\nError: Bad magic in the mesh cache", catalogue=catalogue).shown
    assert [cause.confidence for cause in shown] == [confidence] * bool(confidence)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weight = 9", "wieght = 9", "symptoms.0.wieght"),
        ("weight = 9", "weight = 90", "symptoms.0.weight"),
        ("weight = 9", "weight = ", "not valid TOML"),
        ("weight = 9", 'weight = 9\nwhen = ["drivr<500"]', "did you mean driver?"),
        ("weight = 9", 'weight = 9\nwhen = ["torch<new"]', "compares with a number"),
        ("weight = 9", 'weight = 9\nwhen = ["a and b"]', "a condition looks like"),
        ("weight = 9", 'weight = 9\nerrors = ["cudaErrorTypo"]', "cudaErrorTypo is not a known error"),
        ("Delete the cache.", "Your {{variable}} is wrong.", "steps.0.text: variable is not a known fact"),
        ("bad magic in * mesh cache", "* mesh", "text before and after"),
        ("bad magic in * mesh cache", "{a|b*c}", "with no `*` inside"),
        ("bad magic in * mesh cache", "{a|b}" * 40, "spellings"),
        ("bad magic in * mesh cache", "a*" * 9 + "b", "300 characters and 4"),
        ("bad magic in * mesh cache", "@no-such-set", "not a shared set"),
        ('says = ["bad magic in * mesh cache"]', "", "needs `errors`, `says`, `title`, `tells` or `when`"),
        ("title", 'name = "x"\ntitle', "takes its name from its file"),
        ("title", "format = 3\ntitle", "format"),
        ("title", "format = 2\ntitle", "needs an `id` of its own"),
        ("title", "x = " + "[" * 5000 + "\ntitle", "not valid TOML"),
        ("title", "#" * MAX_FILE_CHARS + "\ntitle", "at most 32,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_name_and_fault(old, new, message):
    with pytest.raises(UserError, match=rf"^mine\.toml: .*{re.escape(message)}"):
        Catalogue.builtin().extended({"mine.toml": OWN.replace(old, new, 1)})


def test_bad_names_and_too_much_are_refused():
    with pytest.raises(UserError, match="lower-case words"):
        Catalogue.builtin().extended({"My Fix.toml": OWN})
    with pytest.raises(UserError, match="at most 200 fix files"):
        Catalogue.builtin().extended({f"fix-{n}.toml": OWN for n in range(MAX_FILES + 1)})
    costly = OWN.replace("bad magic in * mesh cache", "{a|b}" * 7)
    with pytest.raises(UserError, match="use fewer phrases"):
        Catalogue.builtin().extended({f"fix-{n}.toml": costly for n in range(100)})


def test_a_template_is_only_ever_filled_with_facts():
    text = OWN.replace("Delete the cache.", "{{ 7*7 }} {gpu.__class__} $HOME on {{gpu}}")
    catalogue = Catalogue.builtin().extended({"mine.toml": text})
    diagnosis = diagnosed("Crash on a Tesla T4\nbad magic in the mesh cache", catalogue=catalogue)
    assert diagnosis.causes[0].steps[0].text == "{{ 7*7 }} {gpu.__class__} $HOME on Tesla T4"
