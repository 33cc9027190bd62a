import pytest

from bot.triage.reply import render_similar
from indexer.cases import Case, Match, Resolution

URL = "https://github.com/example/project/issues/4"
LINKED = URL.replace("github.com", "redirect.github.com")
FIX = Resolution(
    url=f"{URL}#issuecomment-1",
    excerpt="Set `num_workers=0`.",
    basis="confirmed",
    author="fixer",
    role="maintainer",
    date="2025-10-28T00:00:00Z",
    release="0.9.1",
)


def match(**fields):
    known = {"id": "c4", "kind": "issue", "title": "Fork crash", "problem": "", "url": URL, "state": "closed"}
    return Match(case=Case(**{**known, "repository": "example/project", **fields}), score=0.9, reasons=("same error",))


def test_a_solved_case_is_quoted_with_its_credit_and_an_open_one_is_tracked():
    assert render_similar([match(resolution=FIX), match(state="open")]) == (
        f"**Solved before:** [Fork crash]({LINKED}) (same error). "
        f"[The fix]({LINKED}#issuecomment-1) is by fixer (a maintainer), from October 2025, released in 0.9.1.\n\n"
        "> Set `num_workers=0`.\n\n"
        f"**Already tracked:** [Fork crash]({LINKED}) (same error)."
    )


def test_a_regression_is_suggested_only_to_someone_who_runs_that_project_s_fix():
    def suggests(repository, version):
        return "may be a regression" in render_similar([match(resolution=FIX)], running=(repository, version))

    assert suggests("Example/Project", "0.10.0")
    assert not suggests("example/project", "0.9.0")
    assert not suggests("example/project", "main")
    assert not suggests("other/project", "3.0")


def test_unendorsed_advice_is_linked_and_not_quoted():
    text = render_similar([match(resolution=FIX.model_copy(update={"quotable": False}))])
    assert "#issuecomment-1" in text
    assert "num_workers" not in text


def test_only_public_cases_link_to_the_knowledge_base():
    assert "(https://kb.example.com/cases/c4)" in render_similar([match(resolution=FIX)], "https://kb.example.com/")
    assert "kb.example.com" not in render_similar([match(resolution=FIX, private=True)], "https://kb.example.com/")


MERGED = Resolution(url="https://github.com/example/project/pull/30", excerpt="", basis="pull-request", release="0.4.2")


def same_crash(number=4, **fields):
    return match(number=number, **fields).model_copy(update={"same_crash": True})


def test_the_same_crash_names_its_fix_and_its_release():
    assert render_similar([same_crash(resolution=MERGED)], running=("example/project", "0.4.0")) == (
        f"**This is the same crash as [#4]({LINKED})**, which "
        "[#30](https://redirect.github.com/example/project/pull/30) fixed in 0.4.2. "
        "You run 0.4.0, so please upgrade first."
    )


@pytest.mark.parametrize(
    ("release", "version", "words"),
    [
        ("0.4.2", "0.4.2.post1", "may be a regression"),
        ("0.4.2", "0.4.2.dev7", "upgrade first"),
        ("b3822", "3666 (f7c9a0f0)", "upgrade first"),
        ("mill-6.4.1", "6.10", "may be a regression"),
        ("b3822", "0.3.1", None),
        ("0.4.2", None, None),
    ],
)
def test_versions_are_compared_only_when_numbered_alike(release, version, words):
    case = same_crash(resolution=MERGED.model_copy(update={"release": release}))
    text = render_similar([case], running=("example/project", version))
    assert words in text if words else "You run" not in text


def test_a_fix_that_no_release_has():
    waiting = MERGED.model_copy(update={"release": None, "unreleased": True})
    assert "merged after the latest release" in render_similar([same_crash(resolution=waiting)])


def test_an_open_crash_is_the_place_to_follow_and_its_repeats_are_listed():
    assert render_similar([same_crash(state="open"), same_crash(7)], running=("example/project", None)) == (
        f"**This is the same crash as [#4]({LINKED})**, which is still open. That is the place to follow it. "
        f"It was also reported in [#7]({LINKED})."
    )


def test_a_crash_of_another_repository_goes_by_its_title():
    assert "same crash as [Fork crash](" in render_similar([same_crash()], running=("other/project", None))


def test_a_guess_names_no_release_and_asks_for_no_upgrade():
    hearsay = FIX.model_copy(update={"role": "user", "guessed": True})
    text = render_similar([same_crash(resolution=hearsay)], running=("example/project", "0.4.0"))
    assert "[A suggestion]" in text and "neither the reporter nor a maintainer confirmed it" in text
    assert "0.9.1" not in text and "upgrade" not in text


def test_a_guess_is_called_one():
    text = render_similar([match(resolution=FIX.model_copy(update={"basis": "inferred", "role": "user"}))])
    assert text.startswith("**Possibly solved before:**")
    assert "nobody confirmed it" in text
