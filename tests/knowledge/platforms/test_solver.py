"""What the solver advises: for machines that earlier advice got wrong, and for any machine against the raw tables."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.version import Version

from knowledge.base import UserError
from knowledge.catalogue.scene import Scene
from knowledge.platforms import platforms
from knowledge.platforms.builds import PACKAGES
from knowledge.platforms.recommend import TypedMachine
from knowledge.reading import read_report
from knowledge.tables import rows

TORCH_INDEX = "--index-url https://download.pytorch.org/whl"


def recommended(gpu, **machine):
    return TypedMachine(gpu, **machine).recommend()


def facts(text):
    return Scene.of(read_report("", text)).facts


@pytest.mark.parametrize(
    ("gpu", "machine", "newest"),
    [
        ("1080ti", {"driver": "470"}, ("2.7", "cu118")),
        ("K80", {"driver": "470.82"}, ("2.3", "cu118")),  # the later ones bring cuDNN 9
        ("Titan V", {}, ("2.14", "cu126")),
        ("RTX 5090", {"driver": "570.86"}, ("2.11", "cu128")),
        ("RTX 5090", {"python": "3.9"}, ("2.8", "cu128")),
        ("RTX 3060", {"driver": "31.0.15.3623", "os": "windows"}, ("2.14", "cu126")),
        ("GH200", {"driver": "550"}, ("2.14", "cu126")),
        ("sm_61", {}, ("2.14", "cu126")),
        ("GTX 1080", {"framework": "onnxruntime-gpu"}, ("1.26", "cuda12")),
        ("MI50", {}, ("2.7", "rocm6.3")),
        ("gfx1100", {"python": "3.9"}, ("2.8", "rocm6.4")),
    ],
)
def test_the_newest_build_that_works(gpu, machine, newest):
    answer = recommended(gpu, **machine)
    assert (answer.builds[0].version, answer.builds[0].variant, answer.problem) == (*newest, None)


@pytest.mark.parametrize(
    ("gpu", "machine", "problem"),
    [
        ("5090", {"driver": "535"}, "needs driver 570 or newer"),
        ("K80", {"driver": "390"}, "Update the driver to 470, the last for this GPU"),
        ("K80", {"driver": "550"}, "Go back to 470"),
        ("1080 Ti", {"driver": "590"}, "Driver 590 has dropped Pascal"),
        ("RTX 5090", {"python": "3.8"}, "Use a newer Python (3.9 to"),
        ("RTX 4090", {"os": "windows", "framework": "jax"}, "Use WSL 2 or Linux"),
        ("Jetson Orin", {}, "JetPack"),
        ("RX 580", {}, "ROCm 5.7 or older"),
        ("Titan X", {}, "several chips"),
        ("Voodoo 2", {}, "not in the tables"),
        ("A100", {"driver": "latest"}, "Give the driver as a number"),
    ],
)
def test_with_no_build_it_says_what_must_change(gpu, machine, problem):
    answer = recommended(gpu, **machine)
    assert answer.builds == ()
    assert problem in answer.problem


def test_a_cuda_version_given_as_the_driver_is_no_conflict():
    answer = recommended("RTX 3060", driver="12.4")
    assert answer.problem.startswith("12.4 is a CUDA version")
    assert {build.variant[:4] for build in answer.builds} == {"cu11", "cu12"}


def test_arm_builds_have_targets_of_their_own():
    assert {build.variant for build in recommended("Jetson Thor").builds} == {"cu130", "cu132"}
    assert recommended("T4").builds
    assert "on aarch64" in recommended("T4", processor="arm64").problem


def test_an_override_is_advised_only_within_a_family_and_on_linux():
    assert "HSA_OVERRIDE_GFX_VERSION=10.3.0" in recommended("RX 6700 XT", python="3.9").builds[0].note
    assert not any(build.note for build in recommended("RX 6700 XT", os="windows").builds)
    assert recommended("RX 5700 XT", python="3.9").builds == ()


@pytest.mark.parametrize("value", ["os", "python", "framework", "processor"])
def test_a_value_that_means_nothing_is_named(value):
    with pytest.raises(UserError, match="'banana' is not"):
        recommended("A100", **{value: "banana"})


@pytest.mark.parametrize(
    ("gpu", "driver", "version", "cuda", "conflict"),
    [
        ("5090", "535", "2.7", "12.8", "needs driver 570"),
        ("1080 Ti", "590", "2.7", "", "has dropped Pascal"),
        ("Titan V", "", "2.8.0+cpu", "", "no code for any GPU"),
        ("B300", "", "", "12.8", "sm_103, which the CUDA 12.8 toolkit lacks"),
    ],
)
def test_a_release_that_cannot_work_gets_one_conflict_and_no_comfort_about_the_driver(
    gpu, driver, version, cuda, conflict
):
    findings = TypedMachine(gpu, driver=driver).check(version, cuda)
    assert [conflict in finding.text for finding in findings if finding.status == "incompatible"] == [True]
    assert "driver_fit" not in {finding.rule for finding in findings}


@pytest.mark.parametrize(
    ("report", "install"),
    [
        ("GPU: GTX 1080 Ti\nDriver Version: 470.82\ntorch 2.8.0+cu126", f"torch==2.7.1+cu118 {TORCH_INDEX}/cu118"),
        ("GPU: Tesla K80\nDriver Version: 470.82\ntorch 2.5.1+cu124", f"torch==2.3.1+cu118 {TORCH_INDEX}/cu118"),
        ("GPU: Titan V\ntorch 2.8.0+cpu", f"torch==2.8.0+cu128 {TORCH_INDEX}/cu128"),
        ("GPU: Titan V\ntorch 2.11.0+cpu", f"torch==2.11.0+cu126 {TORCH_INDEX}/cu126"),
        ("Windows 11\ntorch 2.16.0+cpu", f"torch==2.16.0+cu132 {TORCH_INDEX}/cu132"),
        ("GPU: Jetson Thor\ntorch 2.12.0+cu126", f"torch==2.12.0+cu130 {TORCH_INDEX}/cu130"),
        ("GPU: RX 7900 XTX\ntorch 2.5.1+cu124", f"torch==2.5.1+rocm6.2 {TORCH_INDEX}/rocm6.2"),
        (
            "GPU: RTX 5090\ntorch 2.5.1+cu124\ntorchvision 0.20.1",
            f"--upgrade torch==2.7.1+cu128 torchvision==0.22.1+cu128 {TORCH_INDEX}/cu128",
        ),
        ("GPU: MI300X\njax 0.12.1", '"jax[rocm7-local]==0.12.0" --index-url https://pypi.org/simple'),
        ("GPU: A100\ntensorflow 2.15.0", '"tensorflow[and-cuda]==2.15.1" --index-url https://pypi.org/simple'),
    ],
)
def test_a_reporter_gets_the_working_build_that_changes_least(report, install):
    assert facts(report)["install"] == f"pip install {install}"


def test_a_release_newer_than_the_tables_gets_the_newest_that_they_have():
    found = facts("GPU: RTX 4090\nWindows 11\ntorch 2.99.0+cpu")
    assert (found["install"], found["install_change"]) == (recommended("4090", os="windows").builds[0].command, "older")


def test_amds_own_wheels_take_a_target_only_where_they_have_one():
    install = facts("GPU: RX 6700 XT\nWindows 11\ntorch 2.13.0+cpu\ntorchvision 0.28.0\ntorchaudio 2.11.0")["install"]
    assert re.findall(r"(\w+)\[device-gfx1031\]", install) == ["torch", "torchvision"]
    assert '"torchaudio==2.11.*"' in install


def test_a_report_can_give_the_driver_as_device_manager_does():
    found = facts("GPU: RTX 3060\nDriver version: 31.0.15.3623\ntorch 2.5.1+cu121")
    assert (found["driver"], found["setup"]) == ("536.23", "ok")
    assert "driver" not in facts("GPU: RTX 3060\nDriver version: 31.0.101.4502")  # Intel's


def test_a_cpu_build_is_not_credited_with_the_kernels_of_its_release():
    assert "kernels" not in facts("GPU: Titan V\ntorch 2.8.0+cpu")


def test_the_command_prints_the_best_build_or_all_of_them_and_succeeds_with_none(cli):
    command = f"pip install torch==2.7.1+cu118 {TORCH_INDEX}/cu118"
    assert command in cli("recommend", "--gpu", "1080ti", "--driver", "470").stdout
    answer = json.loads(cli("recommend", "--gpu", "1080ti", "--driver", "590", "--json").stdout)
    assert (answer["builds"], answer["driver"]) == ([], {"minimum": "367", "maximum": "580"})
    assert "'beos' is not a system" in cli("recommend", "--gpu", "A100", "--os", "beos", ok=False).stderr


def test_builds_that_need_an_override_are_listed_under_it(cli):
    *_, overridden, native = cli("recommend", "--gpu", "RX 6700 XT").stdout.strip().split("\n\n")
    assert overridden.startswith("These work with HSA_OVERRIDE_GFX_VERSION=10.3.0 set: 2.14 (rocm7.2), ")
    assert native.startswith("These work too: 2.13 (rocm10.0.0).")


# The property test reads the tables itself, and so shares no rule with the solver.

TABLES = {
    name: list(rows(name))
    for name in ("wheels", "nvidia/builds", "nvidia/toolkits", "nvidia/drivers", "amd/builds", "amd/targets")
}
DEVICES = {platform.name: [device for device in platform.devices() if device.target] for platform in platforms()}
MACHINES = st.fixed_dictionaries(
    {
        "os": st.sampled_from(["linux", "windows", "wsl"]),
        "processor": st.sampled_from(["x86_64", "x86_64", "aarch64"]),
        "python": st.sampled_from(["", *(f"3.{minor}" for minor in range(6, 18))]),
        "framework": st.sampled_from(["torch", *PACKAGES]),
    }
)
DRIVERS = st.builds("{}.{}.99".format, st.integers(76, 126).map(lambda step: 5 * step), st.integers(0, 99))


def checked_builds(platform, answer, machine):
    """Each build's row and targets, once its order, pin, system and Python have been found right."""
    system = "windows" if machine["os"] == "windows" else "aarch64" if machine["processor"] == "aarch64" else "linux"
    versions = [Version(build.version) for build in answer.builds]
    assert versions == sorted(versions, reverse=True)
    assert bool(answer.builds) != bool(answer.problem)
    for build in answer.builds:
        (row,) = [
            row
            for row in TABLES[f"{platform}/builds"]
            if (row["package"], row["variant"]) == (machine["framework"], build.variant)
            and Version(row["version"]) <= Version(build.release) <= Version(row["last"] or f"{row['version']}.99")
        ]
        assert build.release not in row["broken"].split()
        assert f"=={build.release}" in build.command
        assert " --index-url https://" in build.command
        wheels = [one for one in TABLES["wheels"] if one["version"] == build.release and one[system]]
        ranges = [one[system].split("-") for one in wheels if one["distribution"].startswith(machine["framework"])]
        python = Version(machine["python"]) if machine["python"] else None
        assert any(not python or Version(first) <= python <= Version(last or "4") for first, last in ranges)
        yield build, row, row["linux" if row[system] == "same" else system].split()


@settings(max_examples=400)
@given(st.sampled_from(DEVICES["nvidia"]), DRIVERS, MACHINES)
def test_no_build_for_nvidia_contradicts_the_tables(device, driver, machine):
    answer, sm = recommended(device.name, driver=driver, **machine), int(device.target.removeprefix("sm_"))
    limits = next((row for row in TABLES["nvidia/drivers"] if device.target in row["targets"].split()), {})
    for _, row, targets in checked_builds("nvidia", answer, machine):
        assert {f"sm_{earlier}" for earlier in range(sm - sm % 10, sm + 1)} & set(targets)
        (toolkit,) = [kit for kit in TABLES["nvidia/toolkits"] if kit["cuda"] == row["runtime"]]
        os = "linux" if machine["os"] == "linux" else "windows"
        assert Version(driver) >= Version(toolkit[f"{os}_floor"] or toolkit[f"{os}_driver"])
        assert int(limits.get("minimum") or 0) <= Version(driver).major < int(limits.get("maximum") or 999) + 10


@settings(max_examples=300)
@given(st.sampled_from(DEVICES["amd"]), MACHINES)
def test_no_build_for_amd_contradicts_the_tables(device, machine):
    (target,) = [row for row in TABLES["amd/targets"] if row["gfx"] == device.target]
    for build, _, targets in checked_builds("amd", recommended(device.name, **machine), machine):
        assert {"linux": True, "windows": target["windows"] == "yes", "wsl": target["wsl_from"]}[machine["os"]]
        override = re.search(r"HSA_OVERRIDE_GFX_VERSION=(\d+)\.(\d)\.(\d)", build.note or "")
        if override:
            assert machine["os"] == "linux"
            assert "gfx" + "".join(override.groups()) in set(target["stand_ins"].split()) & set(targets)
        assert (device.target in targets) != bool(override)
