import re

import pytest

from bot.state.fix_files import FixFile, FixFiles
from knowledge.catalogue.advice import advice
from knowledge.catalogue.fixes import Catalogue
from tests.bot.server.site.corpus import ATTACK

OWN = f"""
title = '''The wombat cache is stale {ATTACK}'''
summary = "the wombat cache is stale"
symptoms = [{{ says = ["wombat cache"], weight = 9 }}]

[[steps]]
text = "Rebuild it for sm_{{{{sm}}}}."
general = "Rebuild it for your GPU."
command = "wombat build --arch {{{{sm}}}}"
case = "If you built it yourself"
when = ["building"]

[[steps]]
text = "Empty the cache."
command = "rm -r ~/.wombat"
windows = "rmdir /s .wombat"

[[steps]]
text = "Update driver {{{{driver}}}}."
when = ["os=wsl", "!container"]
"""


@pytest.fixture
def project(index, serve):
    site = serve(index)
    files = FixFiles(site.journal.engine)
    files.keep("Example/Project", {"wombat.toml": FixFile("1", OWN)}, private=False)
    files.keep("hidden/vault", {"wombat.toml": FixFile("1", OWN)}, private=False)
    site.journal.set_private("hidden/vault", True)
    return site


def test_the_main_remedy_comes_first_and_no_step_is_dropped_or_loses_its_condition(project):
    page = project.get("/fixes/example/Project/wombat").page
    page.assert_inert()
    in_order = [
        "written by the project example/project",
        "What to try Empty the cache.",
        "rm -r ~/.wombat",
        "On Windows:rmdir /s .wombat",
        "What should I install?",
        "If you built it yourself",
        "Rebuild it for your GPU.",
        "If os=wsl and not container",
        "Update driver (driver).",
    ]
    assert sorted(in_order, key=page.text.index) == in_order
    assert "{{" not in page.text


def test_only_a_public_projects_fixes_are_listed_and_shown(project):
    assert project.get("/fixes").page.links("wombat") == ["./fixes/example/project/wombat"]
    hidden, missing = (project.get(f"/fixes/{name}/wombat") for name in ("hidden/vault", "no/such%00"))
    assert (hidden.status, hidden.body) == (404, missing.body)


@pytest.mark.parametrize(
    ("name", "package"), [("onnxruntime-cuda", "onnxruntime"), ("cupy-libraries", "cupy"), ("arch-not-built", "torch")]
)
def test_a_fixs_form_asks_for_its_own_framework(site, name, package):
    assert site.get(f"/fixes/{name}").page.chosen() == [package]


def test_the_api_gives_each_step_with_its_case(site):
    given = site.get("/api/fixes/cpu-only-build").json["advice"]
    assert given == [group.model_dump(mode="json") for group in advice(Catalogue.builtin().get("cpu-only-build"))]


@pytest.mark.parametrize("fix", Catalogue.builtin().fixes, ids=lambda fix: fix.name)
def test_a_built_in_page_opens_with_a_remedy_and_is_worded_for_a_reader_with_no_report(fix):
    groups = advice(fix)
    assert groups[0].case is None
    assert not [step.text for step in fix.steps if (step.when or step.says) and not (step.case or step.main)]
    assert not [step.text for group in groups for step in group.steps if re.search(r"\*\(|[Pp]lease paste", step.text)]


def test_a_main_step_leads_in_spite_of_its_condition():
    first = advice(Catalogue.builtin().get("out-of-memory"))[0]
    assert first.steps[0].text.startswith("Reduce the batch size")
