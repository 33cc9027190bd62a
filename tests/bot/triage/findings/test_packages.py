"""Broken requirements and missing names, from a real repository and real wheels."""

import pytest

from bot.packages import PackageIndex
from bot.triage.findings import names, pins, requirements
from indexer.threads import Thread
from knowledge.reading import read_report

MANIFEST = """
[project]
name = "tunekit"
dependencies = [
    "transformers>=4.45,<4.52",
    "trl>=0.18,!=0.19.1",
    "torch==2.6.0",
    "house-kernels>=2",
    "numpy<2; python_version < '3.10'",
]
[project.optional-dependencies]
rocm = ["peft<0.1"]
dev = ["datasets<1"]
"""
TRAIN = "from transformers import Trainer\nfrom trl import SFTConfig, Packer\n"
SITE = "/venv/lib/python3.11/site-packages"
OWN = "tunekit/train.py"
NO_PACKER = f"ImportError: cannot import name 'Packer' from 'trl' ({SITE}/trl/__init__.py)"


@pytest.fixture(scope="module")
def project(released_project):
    return released_project(
        {
            ("0.4.2", "2025-03-01"): {"pyproject.toml": MANIFEST, "tunekit/__init__.py": "", OWN: TRAIN},
            ("0.5.0", "2025-09-01"): {
                "pyproject.toml": MANIFEST.replace("0.18,!=0.19.1", "0.20"),
                OWN: TRAIN.replace(", Packer", ""),
            },
        }
    )


@pytest.fixture
def find(project, package_index, tmp_path):
    old = "class Packer:\n    def size(self): ...\nclass SFTConfig:\n    def __init__(self, max_seq_length): ..."
    new = "class SFTConfig:\n    def __init__(self, max_length): ...\nclass Judge: ..."
    for version in ("0.18.0", "0.19.0", "0.19.1"):
        package_index.add("trl", version, {"trl/__init__.py": old, "trl/core.py": ""})
    for version in ("0.20.0", "0.21.0"):
        package_index.add("trl", version, {"trl/__init__.py": new}, date="2025-08-01")
    for version in ("4.44.0", "4.51.2", "4.51.3", "4.51.4", "4.55.0"):
        package_index.add("transformers", version, yanked=version == "4.51.4")
    package_index.add("peft", "0.9.0", requires=["trl<0.19"])

    def find(module, error, versions, files=(OWN,), line="run()", project=project, index=True):
        paths = (file if file.startswith("/") else f"{SITE}/{file}" for file in files)
        frames = "".join(f'  File "{path}", line 2, in main\n    {line}\n' for path in paths)
        listed = "\n".join(versions.split(", "))
        body = f"```\nTraceback (most recent call last):\n{frames}{error}\n```\n```\n{listed}\n```"
        report = read_report("It fails", body, project="tunekit")
        packages = pins.packages_for(PackageIndex(package_index.url, tmp_path), project, report, None)
        return module.find(Thread(title="It fails", body=body), report, project, packages if index else None)

    return find


def test_a_removed_name_gets_the_last_release_that_the_project_accepts(find):
    finding = find(names, NO_PACKER, "tunekit==0.4.2, trl==0.21.0")
    assert finding.headline == "trl 0.20.0 removed `Packer` from `trl`, and you have 0.21.0."
    assert finding.explanation == "tunekit still uses it, and the last release that has it is 0.19.1."
    assert [(step.text, step.command) for step in finding.steps] == [
        ("Install a release of trl that has it, and that tunekit accepts.", 'pip install "trl==0.19.0"'),
        ("Upgrading to tunekit 0.5.0 avoids this error: it no longer uses `Packer`.", None),
    ]
    assert finding.evidence == (NO_PACKER, "trl==0.21.0")


@pytest.mark.parametrize(
    ("error", "version", "headline", "pin"),
    [
        ("ModuleNotFoundError: No module named 'trl.core'", "trl==0.20.0", "removed `trl.core`", "0.19.0"),
        ("AttributeError: module 'trl' has no attribute 'Judge'", "trl==0.18.0", "added `Judge` to `trl`", "0.20.0"),
        (NO_PACKER, "", "removed `Packer` from `trl`.", "0.19.0"),
        *(
            (
                f"TypeError: {called}() got an unexpected keyword argument 'max_seq_length'",
                "trl==0.21.0",
                "removed the argument `max_seq_length` of `SFTConfig`",
                "0.19.0",
            )
            for called in ("SFTConfig.__init__", "__init__")
        ),
    ],
)
def test_modules_attributes_and_arguments(find, error, version, headline, pin):
    finding = find(names, error, f"tunekit==0.4.2, {version}", line="config = SFTConfig(max_seq_length=9)")
    assert finding.headline.startswith(f"trl 0.20.0 {headline}")
    assert finding.steps[0].command == f'pip install "trl=={pin}"'


def test_the_pin_also_satisfies_the_package_that_wants_the_name(find):
    finding = find(names, NO_PACKER, "trl==0.21.0, peft==0.9.0", ["peft/x.py"], project=None)
    assert finding.steps[0].command == 'pip install "trl==0.18.0"'


def test_no_pin_is_given_that_the_project_rules_out(find):
    finding = find(names, NO_PACKER, "tunekit==0.5.0, trl==0.21.0", ["/home/me/run.py"])
    assert [(step.text, step.command) for step in finding.steps] == [
        ("To stay on your version of trl, change `run.py` not to use it.", None)
    ]


@pytest.mark.parametrize(
    ("error", "version", "files"),
    [
        (NO_PACKER, "trl==0.19.0", [OWN]),  # that release has it
        (NO_PACKER, "trl==0.22.0.dev0", [OWN]),
        (NO_PACKER, "trl==0.21.0", [OWN, "trl/cli.py"]),
        (NO_PACKER.replace("Packer", "Judge"), "", [OWN]),  # a build from source may have dropped it
        (NO_PACKER.replace("Packer", "Paker"), "trl==0.21.0", [OWN]),
        ("ImportError: cannot import name 'Packer' from 'trl' (/home/me/trl.py)", "trl==0.21.0", [OWN]),
        ("ImportError: cannot import name 'Packer' from 'trl' (unknown location)", "trl==0.21.0", [OWN]),
        ("AttributeError: partially initialized module 'trl' has no attribute 'Packer'", "trl==0.21.0", [OWN]),
        ("ModuleNotFoundError: No module named 'trl'", "", [OWN]),
    ],
)
def test_no_release_is_blamed_without_proof(find, error, version, files):
    assert find(names, error, f"tunekit==0.4.2, {version}", files) is None


def test_neither_a_strangers_package_nor_a_private_projects_is_looked_up(find, released_project, package_index):
    private = released_project({("0.4.2", "2025-03-01"): {"pyproject.toml": MANIFEST}}, private=True)
    find(names, "ModuleNotFoundError: No module named 'stranger.core'", "stranger==1.0")
    find(names, "ModuleNotFoundError: No module named 'house_kernels.core'", "", project=private)
    assert package_index.requests == []
    find(names, "ModuleNotFoundError: No module named 'house_kernels.core'", "")
    assert package_index.requests == ["/simple/house-kernels/"]


def test_a_broken_requirement_is_named_with_its_line_and_a_pin(find, project):
    arguments = "KeyError: 'rope'", "tunekit==0.4.2, transformers==4.55.0", [OWN, "transformers/trainer.py"]
    finding = find(requirements, *arguments)
    assert finding.headline == "tunekit 0.4.2 needs transformers below 4.52, and you have 4.55.0."
    assert finding.sources == (project.at("0.4.2").link("pyproject.toml", 5),)
    assert finding.steps[0].command == 'pip install "transformers==4.51.3"'
    assert find(requirements, *arguments, index=False).steps[0].command == 'pip install "transformers<4.52,>=4.45"'


@pytest.mark.parametrize(
    ("error", "files"),
    [
        ("ImportError: cannot import name 'Cache' from 'transformers'", [OWN]),
        ("TypeError: Trainer.__init__() got an unexpected keyword argument 'processor'", [OWN]),
        ("TypeError: loss() got an unexpected keyword argument 'items'", [OWN, "transformers/trainer.py", OWN]),
    ],
)
def test_a_package_is_involved_through_the_message_an_import_or_a_call(find, error, files):
    finding = find(requirements, error, "tunekit==0.4.2, transformers==4.44.0", files)
    assert finding.headline == "tunekit 0.4.2 needs transformers 4.45 or newer, and you have 4.44.0."


@pytest.mark.parametrize(
    ("error", "versions", "inner"),
    [
        ("KeyError: 'rope'", "tunekit==0.4.2, transformers==4.55.0", "trl"),
        ("torch.OutOfMemoryError: CUDA out of memory.", "tunekit==0.4.2, transformers==4.55.0", "transformers"),
        ("OSError: no such model", "tunekit==0.4.2, transformers==4.55.0", "transformers"),
        ("KeyError: 'rope'", "transformers==4.55.0", "transformers"),
        ("KeyError: 'rope'", "tunekit==0.4.3.dev1, transformers==4.55.0", "transformers"),
        ("KeyError: 'rope'", "tunekit==0.4.2, transformers==4.45.0.dev0", "transformers"),
        ("RuntimeError: shapes differ", "tunekit==0.4.2, torch==2.7.0", "torch"),
        ("TypeError: odd", "tunekit==0.4.2, numpy==2.1.0", "numpy"),
        ("TypeError: odd", "tunekit==0.4.2, peft==0.9.0", "peft"),
        ("TypeError: odd", "tunekit==0.4.2, datasets==3.0.0", "datasets"),
    ],
)
def test_a_requirement_that_is_not_involved_or_does_not_hold_is_not_mentioned(find, error, versions, inner):
    assert find(requirements, error, versions, [OWN, f"{inner}/x.py"]) is None


def test_a_framework_is_pinned_only_to_a_build_that_runs_on_the_gpu(find):
    error = "ImportError: /x/_C.so: undefined symbol: _ZN3c105ErrorC2E"
    finding = find(requirements, error, "tunekit==0.4.2, torch==2.7.0, GPU 0: NVIDIA GeForce RTX 4090")
    assert "torch==2.6.0" in finding.steps[0].command and "download.pytorch.org" in finding.steps[0].command
    assert find(requirements, error, "tunekit==0.4.2, torch==2.7.0, GPU 0: NVIDIA GeForce RTX 5090") is None
