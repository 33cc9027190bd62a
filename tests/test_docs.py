"""Whatever a user can type is in the manual, and the manual's links and examples hold."""

import re

import pytest
from markdown_it import MarkdownIt

from bot.cli import COMMANDS, LazyCommands
from bot.conversation.config import SettingsFile
from bot.settings import Settings
from bot.triage.reasons import HOLDS, POSTS, PROOFS, SILENCES
from knowledge.catalogue.fixes import Catalogue
from tests.examples import ROOT

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *MANUAL]
TEXT = {page.name: page.read_text(encoding="utf-8") for page in PAGES}


def test_every_module_with_a_command_is_offered():
    modules = {path.stem for path in (ROOT / "bot/cli").glob("*.py") if "\ndef command(" in path.read_text()}
    assert modules == set(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_an_example_and_a_page_that_explains_each_flag(name):
    command = LazyCommands().get_command(None, name)
    assert "Example" in command.help
    present = (text for page, text in TEXT.items() if page != "CHANGELOG.md")
    pages = "".join(text for text in present if re.search(rf"gpu-triage (--data \S+ )?{name}\b", text))
    subcommands = getattr(command, "commands", {}).values()
    assert all("Example" in one.help for one in subcommands)
    params = [param for one in (command, *subcommands) for param in one.params]
    flags = [[*one.opts, *one.secondary_opts] for one in params if one.opts[0][0] == "-" and not one.hidden]
    assert pages
    assert [names for names in flags if not any(name in pages for name in names)] == []


def test_the_configuration_page_lists_every_setting_with_its_default_and_no_other():
    rows = dict(re.findall(r"^\| `GPU_TRIAGE_(\w+)` \|([^|]*)\|", TEXT["configuration.md"], re.M))
    assert rows.keys() == {name.upper() for name in Settings.model_fields}
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, str | int | float):
            assert rows[name.upper()].strip(" `") == str(field.default).lower(), name


def test_every_repository_setting_is_documented():
    assert [key for key in SettingsFile.model_fields if f"`{key}`" not in TEXT["repository-settings.md"]] == []


def test_the_reasons_page_gives_every_reason_in_the_words_of_the_code():
    sections = (section.partition("\n") for section in TEXT["reasons.md"].split("\n## ")[1:])
    listed = {name: dict(re.findall(r"^\| `([\w-]+)` \| (.+) \|$", text, re.M)) for name, _, text in sections}
    others = {reason: sentence for reason, sentence in POSTS.items() if reason not in PROOFS}
    assert listed == {"Proofs": PROOFS, "Other posts": others, "Holds": HOLDS, "Silences": SILENCES}


def test_every_known_fix_is_listed_under_its_cause_and_counted():
    fixes = Catalogue.builtin().fixes
    entries = TEXT["known-fixes.md"].partition("\n## The causes")[2].split("\n- ")[1:]
    listed = {name: names[0] for names in map(re.compile(r"`([a-z0-9-]+)`").findall, entries) for name in names}
    assert listed == {fix.name: fix.cause for fix in fixes}
    assert re.search(rf"{len(entries)} causes [^.]* {len(fixes)}\sfixes", TEXT["README.md"])


def test_the_readme_lists_every_page():
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in TEXT["README.md"]] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    tokens = [child for block in MarkdownIt().enable("table").parse(TEXT[page.name]) for child in block.children or []]
    for address in (token.attrs.get("href") or token.attrs.get("src") for token in tokens):
        if address and "://" not in address:
            name, _, anchor = address.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), address
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], address


def test_the_python_example_runs(capsys):
    (example,) = [token.content for token in MarkdownIt().parse(TEXT["architecture.md"]) if token.info == "python"]
    exec(example, {})
    assert capsys.readouterr().out == "arch-not-built\n"


@pytest.mark.parametrize("name", ["Makefile", "deploy/workflows/gpu-triage.yml", "docs/setup.md"])
def test_pip_is_new_enough_before_it_meets_pytorchs_index(name):
    text = (ROOT / name).read_text()
    assert text.index("'pip>=23.3'") < text.index(" torch==")


def test_every_installer_pins_the_same_torch():
    version = re.search(r"^TORCH := (\S+)", (ROOT / "Makefile").read_text(), re.M)[1]
    for name in ("deploy/Dockerfile", "deploy/workflows/gpu-triage.yml", "docs/setup.md"):
        assert f"torch=={version} " in (ROOT / name).read_text(), name
