import pytest

from indexer.project.docs import is_doc, passages_of
from indexer.project.forms import read_form

PYPROJECT = """[project]
name = "kit"
dependencies = [
    "Torch>=2.4",
    "triton<3; sys_platform == 'linux'",
]
[project.optional-dependencies]
rl = ["trl<0.20"]
"""
POETRY = """[tool.poetry]
name = "kit"
[tool.poetry.dependencies]
torch = ">=2.4"
triton = { version = "<3", markers = "sys_platform == 'linux'" }
trl = { version = "<0.20", optional = true }
[tool.poetry.extras]
rl = ["trl"]
"""
SETUP_CFG = """[metadata]
name = kit
[options]
install_requires =
    torch>=2.4
    triton<3; sys_platform == 'linux'
[options.extras_require]
rl = trl<0.20
"""
SETUP_PY = """BASE = ["torch>=2.4"]
setuptools.setup(
    name="kit", install_requires=BASE + ["triton<3; sys_platform == 'linux'"], extras_require={"rl": ["trl<0.20"]}
)
"""
COMPUTED = {
    "setup.py": 'setup(name="kit", install_requires=read(), extras_require={"rl": ["trl<0.20"]})',
    "requirements.txt": "torch>=2.4  # why\r\n-r requirements/more.txt\r\n-r ../outside.txt\r\n".encode("utf-16"),
    "requirements/more.txt": "triton<3; sys_platform == 'linux' \\\n  --hash=sha256:0\n-r ../requirements.txt",
    "requirements/dev.txt": "torch==2.9",
}


@pytest.mark.parametrize(
    "files",
    [
        {"python/pyproject.toml": PYPROJECT},
        {"pyproject.toml": POETRY},
        {"setup.cfg": SETUP_CFG},
        {"setup.py": SETUP_PY},
        COMPUTED,
    ],
)
def test_every_way_to_state_requirements_reads_the_same(checkout, files):
    checkout.commit({**files, "examples/demo/setup.py": 'setup(name="demo", install_requires=["torch<1"])'})
    declared = [each for each in checkout.open().head.requirements if each.declared]
    assert {(each.name, str(each.specifier), bool(each.marker), each.extra) for each in declared} == {
        ("torch", ">=2.4", False, None),
        ("triton", "<3", True, None),
        ("trl", "<0.20", False, "rl"),
    }


def test_a_broken_manifest_or_a_name_with_two_values_states_nothing(checkout):
    either = 'if gpu:\n    pins = ["torch<2"]\nelse:\n    pins = ["torch>2"]\nsetup(name="kit", install_requires=pins)'
    checkout.commit({"setup.py": either, "pyproject.toml": "[project", "setup.cfg": "no section"})
    assert checkout.open().head.requirements == ()


def test_a_page_is_parted_at_its_headings_and_not_in_code():
    page = "---\ntitle: x\n---\n# FAQ\n\n## It `hangs`\n\n```sh\n# a comment\n```\n\n"
    page += "### Solution\n\nWait.\n\nOther\n-----\nText"
    assert [(each.title, each.line, each.end) for each in passages_of("docs/faq.md", page)][-2:] == [
        ("FAQ › It hangs", 8, 14),
        ("FAQ › Other", 18, 18),
    ]


def test_only_pages_for_users_are_docs():
    assert all(map(is_doc, ["README.md", "docs/source/a.rst", "tools/server/README.md"]))
    assert not any(
        map(is_doc, ["CHANGELOG.md", "LICENSE.md", "vendor/x/README.md", "saved/issue-1.md", "docs/conf.py"])
    )


def test_forms_and_templates():
    form = read_form(
        "bug.yml",
        "name: Bug\nlabels: a, b\nbody:\n- type: input\n"
        "  attributes: {label: Version}\n  validations: {required: true}\n- 7",
    )
    assert (form.labels, [(field.label, field.required) for field in form.fields]) == (("a", "b"), [("Version", True)])
    template = read_form("bug.md", "---\nname: Bug\n---\n**Logs**\nPaste them.\n## Steps\n")
    assert [(field.label, field.description) for field in template.fields] == [("Logs", "Paste them."), ("Steps", "")]
    assert read_form("a.yml", "a: &a [1]\nbody: *a") is read_form("b.yml", "[" * 2000) is None


def test_lines_may_end_in_any_way(checkout):
    checkout.commit({"requirements.txt": b"torch>=2\rtrl<0.20\r\nnumpy\n"})
    assert checkout.open().head.read("requirements.txt") == "torch>=2\ntrl<0.20\nnumpy\n"
