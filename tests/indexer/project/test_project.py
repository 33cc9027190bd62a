import pytest

from indexer.project import Project, ProjectError
from knowledge.reading import read_report
from tests.fixtures.project import day

PACKAGE = {"pyproject.toml": '[project]\nname = "TuneKit"', "src/tunekit/__init__.py": "", "src/tunekit/utils.py": ""}
CHANGELOG = "Changes\n=======\n\n1.10.0\n------\n\n* Ten.\n\n1.2.0 (2025-01-02)\n------------------\n\n* Two.\n"


@pytest.fixture(scope="module")
def project(shared_checkout):
    checkout = shared_checkout
    checkout.commit({**PACKAGE, "src/tunekit/cli.py": 'add("--old-flag")\nmax_len: int = 8\n'}, tag="v1.1.0")
    checkout.commit({"src/tunekit/cli.py": "max_len: int = 8\n", "README.md": "Pass --planned."})
    checkout.git("tag", "-a", "v1.2.0", "-m", "Said in the tag")
    checkout.commit({"src/tunekit/new.py": 'add("--new-flag")\n'}, "Add a flag\n\nWith a body.", tag="helper-v9.0")
    checkout.commit({}, tag="v1.10.0rc1")
    checkout.commit({"CHANGES.rst": CHANGELOG}, tag="v1.10.0")
    checkout.commit({}, "Secret plans", tag="nightly")
    return checkout.open()


def running(project, body):
    found = project.running(read_report("Crash", body, project=project.name))
    return found.snapshot.label, found.exact


def test_names_releases_and_notes(project):
    assert (project.name, project.distributions, project.import_names) == ("tunekit", ("tunekit",), ("tunekit",))
    assert [release.version for release in project.releases] == ["1.1.0", "1.2.0", "1.10.0rc1", "1.10.0"]
    assert project.notes(project.release("1.2+cu121")) == "Said in the tag\n\n* Two."
    assert project.notes(project.latest) == "* Ten."
    assert project.notes_link(project.latest).endswith("/CHANGES.rst?plain=1#L6")


def test_an_earlier_view_sees_nothing_later(project):
    last, then = project.head.commit, project.as_of(day(4))
    assert then.latest.version == "1.2.0"
    assert then.notes(then.latest) == "Said in the tag"
    assert then.at("1.10.0") is then.at(last) is then.show(last) is None
    assert then.log(mentioning="secret") == () != project.log(mentioning="secret")
    assert then.as_of(day(9)).latest == then.latest
    assert then.release_of(then.head.commit) is None
    assert project.as_of(day(1).replace(year=2020)).head is None


def test_the_version_that_a_report_ran(project):
    between = project.log(mentioning="Add a flag")[0].hash
    assert running(project, "tunekit==1.2.0") == ("1.2.0", True)
    assert running(project, f"tunekit 1.3.dev1+g{between[:8]}") == (between[:9], True)
    assert running(project, "tunekit 1.3.dev1+gabcdef12") == ("1.2.0", False)
    assert running(project, "tunekit 1.2.0+gabcdef12") == ("1.2.0", False)
    for unknown in ("Nothing said", "tunekit 0.1.dev4000+gabcdef12", "tunekit 7.0"):
        assert running(project, unknown) == (project.head.label, False)


@pytest.mark.parametrize("spelled", ["1.2.0 Post5", "1.2.0-post5", "v1.2.0post5", "1.2.0_post_5"])
def test_a_post_release_is_not_taken_for_its_release(project, spelled):
    assert project.running(read_report("Crash", f"On tunekit {spelled}", project="tunekit")).version == "1.2.0.post5"
    assert not running(project, f"tunekit==1.2.0 fails.\n\nThe image is acme/kit:{spelled}-cu124")[1]


def test_a_build_is_found_by_its_commit_or_else_its_number(checkout):
    commits = [checkout.commit({"main.c": str(number)}) for number in range(4)]
    project = checkout.open(None)
    assert (project.name, project.latest, project.head.link("main.c")) == ("tunekit", None, None)
    assert running(project, f"main: build = 1 ({commits[1][:8]})") == (commits[1][:9], True)
    assert running(project, "version: 3 (abcdef12)") == (commits[2][:9], True)
    assert (
        running(project, "version: 1 (abcdef12)")
        == running(project, "version: 900 (abcdef12)")
        == (commits[3][:9], False)
    )


def test_flags_come_and_go(project):
    old, new = project.at("1.1.0"), project.head
    assert [old.has_name(name) for name in ("--old-flag", "--max-len", "--no-max-len", "max_len")] == [True] * 4
    assert not any(map(new.has_name, ("--old-flag", "--new", "--planned", "max", "--int")))
    assert project.removal_of("--old-flag", new).version == "1.2.0"
    assert project.release_of(project.addition_of("--new-flag", old).hash).version == "1.10.0"
    assert project.removal_of("--never", new) is project.addition_of("--max-len", old) is None


@pytest.mark.parametrize(
    ("printed", "path"),
    [
        ("/venv/lib/python3.12/site-packages/tunekit/utils.py", "src/tunekit/utils.py"),
        ("C:\\work\\checkout\\src\\tunekit\\utils.py", "src/tunekit/utils.py"),
        ("utils.py", "src/tunekit/utils.py"),
        ("/envs/tunekit/lib/python3.12/site-packages/torch/utils.py", None),
        ("/home/me/mine/utils.py", None),
    ],
)
def test_a_traceback_is_mapped_to_files(project, printed, path):
    assert project.head.locate(printed) == path


def test_grep_log_and_show(project):
    (hit,) = project.head.grep(r"NEW-\w+", path="*.py", regex=True, ignore_case=True)
    assert project.head.link(hit.path, hit.line).endswith(
        f"/acme/tunekit/blob/{project.head.commit}/src/tunekit/new.py#L1"
    )
    (commit,) = project.log("src", since=project.at("1.2.0"))
    assert (commit.subject, commit.body, commit.date) == ("Add a flag", "With a body.", day(3))
    assert '+add("--new-flag")' in project.show(commit.hash[:7])
    assert len(project.show(commit.hash, limit=50)) == 50


@pytest.mark.parametrize("bad", ["--output=made", "../made", "/etc/passwd", "HEAD", "a\0b", "a\nb", "(\ud800", ":(x)y"])
def test_bad_arguments_find_nothing(project, shared_checkout, bad):
    head = project.head
    assert project.at(bad) is project.show(bad) is head.read(bad) is project.release_of(bad) is None
    assert head.grep(bad) == head.grep(bad, regex=True) == head.grep("a", path=bad) == ()
    assert project.log(bad) == project.log(mentioning=bad) == ()
    assert not list(shared_checkout.folder.parent.rglob("made"))


def test_nothing_of_a_checkout_is_run_or_followed(checkout, tmp_path):
    (tmp_path / "outside.md").write_text("not the project's")
    (checkout.folder / "FAQ.md").symlink_to(tmp_path / "outside.md")
    ran = tmp_path / "ran"
    files = {".gitattributes": "* diff=x filter=x", "setup.py": f"open({str(ran)!r}, 'w')\nsetup(name='kit')"}
    commit = checkout.commit({**files, "big.txt": "x" * (2**20 + 1), "image.png": b"\x89PNG\0\0\xff", "z.txt": "last"})
    settings = ["diff.x.textconv", "diff.x.command", "diff.external", "filter.x.smudge", "core.fsmonitor", "core.pager"]
    for setting in settings:
        checkout.git("config", setting, f"touch {ran}; cat")
    checkout.git("remote", "add", "origin", "https://me:password@github.com/acme/kit.git")
    project = Project.open(checkout.folder)
    assert (project.web_url, project.distributions) == ("https://github.com/acme/kit", ("kit",))
    assert project.head.read_all(["FAQ.md", "big.txt", "image.png", "z.txt"]) == {"z.txt": "last"}
    assert project.head.grep("project's") == project.head.passages == ()
    assert project.head.grep("last") and project.show(commit) and project.log()
    assert not ran.exists()


def test_a_folder_that_is_no_checkout_is_refused(checkout):
    checkout.commit({"inner/file": ""})
    for folder in ("inner", "missing/deep"):
        with pytest.raises(ProjectError, match="not the top folder of a git checkout"):
            Project.open(checkout.folder / folder)
