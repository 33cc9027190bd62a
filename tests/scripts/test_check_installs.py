import asyncio

import pytest

from knowledge.catalogue.fixes import Catalogue, Remedy
from knowledge.platforms.recommend import TypedMachine
from scripts.check_installs import Resolver, check_all, summary
from scripts.install_commands import Install, from_fixes, from_solver
from tests.ports import free_port
from tests.scripts.package_index import add_wheel, serving


@pytest.fixture
async def index(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    add_wheel(tmp_path, "kernels", "1.0", "cp311-cp311-manylinux_2_28_x86_64", requires=['gone==8.6; extra == "all"'])
    add_wheel(tmp_path, "needy", "1.0", requires=["gone==8.6"])
    async with serving(tmp_path) as address:
        yield address


def commands_of(**step):
    fix = Catalogue.builtin().fixes[0].model_copy(update={"steps": (Remedy(text="Do this.", **step),)})
    return list(from_fixes([fix]))


async def test_a_command_is_resolved_for_each_system_and_python_and_the_rest_is_reported(index):
    closed = f"127.0.0.1:{free_port()}"
    good, needy = (f"pip install {name}==1.0 --index-url {index}" for name in ("kernels", "needy"))
    installs = [
        Install(good, "linux", "3.11", "solver"),
        Install(good, "linux", "3.12", "solver"),
        Install(good, "windows", "3.11", "solver"),
        Install(needy, "linux", "3.11", "a-fix"),
        Install(f"{needy} --no-deps", "linux", "3.11", "a-fix"),
        Install(f"pip install kernels==1.0 --index-url=http://{closed}/simple", "linux", "3.11", "a-fix"),
    ]
    results = await asyncio.to_thread(check_all, installs, Resolver())
    statuses = [result.status for result in results.values()]
    assert statuses == ["resolved", "failed", "failed", "failed", "resolved", "unchecked"]
    text = "\n".join(summary(results))
    assert f"FAILED: {good} (solver)\n    on linux with Python 3.12\n    on windows with Python 3.11\n" in text
    assert "gone==8.6" in text
    assert f"Not checked, because {closed} is out of reach:" in text
    assert text.endswith("6 combinations of command, system and Python: 2 resolved, 3 failed, 1 unchecked.")


@pytest.mark.parametrize(
    ("command", "status", "reason"),
    [
        ("pip install kernels --index-url http://127.0.0.1/simple", "failed", "kernels is not pinned"),
        ("pip install --upgrade kernels==1.0", "failed", "names no index"),
        ("pip install kernels==1.0 --index-url http://127.0.0.1/other", "unchecked", "not among the indexes"),
        ("conda install -c conda-forge kernels", "unchecked", "not for pip"),
        ("pip install --no-binary kernels kernels==1.0", "unchecked", "builds from source"),
        ('pip install "kernels==$(cat version)"', "unchecked", "reporter's machine"),
    ],
)
def test_what_is_decided_without_an_index(command, status, reason):
    result = Resolver(["http://127.0.0.1/simple"]).check(Install(command, "linux", "3.12", "a-fix"))
    assert result.status == status
    assert reason in result.reason


def test_installs_are_found_inside_a_longer_command_and_only_for_the_machines_that_get_it():
    found = commands_of(
        command='A=1 pip install "one>=1,<2" && pip install two==2; ninja\nexport B=2',
        windows="pip install three==3",
        when=["python<3.10", "container"],
    )
    assert [(one.system, one.python, one.requirements) for one in found] == [
        ("linux", "3.9", ["one>=1,<2"]),
        ("linux", "3.9", ["two==2"]),
        ("windows", "3.9", ["three==3"]),
    ]
    assert {one.system for one in commands_of(command="pip install one==1", when=["!os=windows"])} == {"linux"}


def test_a_missing_librarys_package_is_tried_in_each_of_its_forms():
    wanted = {one.requirements[0] for one in commands_of(command="pip install {{library_package}}")}
    assert {"nvidia-cublas-cu11", "nvidia-cuda-runtime-cu12", "nvidia-nvjitlink-cu12"} <= wanted
    assert not {"nvidia-nvjitlink-cu11", "{{library_package}}"} & wanted


def test_whatever_the_solver_recommends_is_among_the_commands():
    listed = {(one.command, one.system, one.python) for one in from_solver()}
    for gpu, os, system in (("K80", "linux", "linux"), ("GH200", "wsl", "aarch64"), ("RX 9070", "windows", "windows")):
        builds = TypedMachine(gpu, os=os, python="3.12").recommend().builds
        assert builds
        assert {(build.command, system, "3.12") for build in builds} <= listed


def test_every_install_in_a_fix_is_pinned_and_names_its_index():
    asking_none = Resolver(["http://127.0.0.1/none"])
    installs = from_fixes(Catalogue.builtin().fixes)
    assert {(one.origin, one.command) for one in installs if asking_none.check(one).status == "failed"} == set()
