import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from bot.packages import PackageIndex, Symbol, describe, open_index
from bot.packages.index import REST_SECONDS
from bot.packages.view import FRESH_SECONDS
from bot.settings.packages import PackageSettings

PACKER = Symbol("trl", ("Packer",))


@pytest.fixture
def clock():
    return [2e9]


@pytest.fixture
def index(package_index, tmp_path, clock):
    """trl has `Packer` from 0.5 to 0.19."""
    for minor in range(1, 31):
        source = "class Packer: ..." if 5 <= minor < 20 else ""
        package_index.add("trl", f"0.{minor}.0", {"trl/__init__.py": source}, date=f"2025-01-{minor:02}")
    return lambda **options: PackageIndex(package_index.url, tmp_path, clock=lambda: clock[0], **options)


@pytest.mark.parametrize(
    ("version", "kind", "release", "has"),
    [
        ("0.30.0", "removed", "0.20.0", "0.19.0"),
        ("0.20", "removed", "0.20.0", "0.19.0"),
        ("0.2.0+cu1", "added", "0.5.0", "0.5.0"),
    ],
)
def test_bisection_finds_the_release(index, package_index, version, kind, release, has):
    change = index().view().change("trl", version, PACKER)
    assert (change.kind, str(change.release.version), str(change.has.version)) == (kind, release, has)
    assert len({path for path in package_index.requests if path.endswith(".whl")}) <= 11


def test_there_is_no_change_for_a_name_that_is_there_or_never_was(index):
    packages = index().view()
    assert packages.change("trl", "0.10.0", PACKER) is None
    assert packages.change("trl", "0.30.0", Symbol("trl", ("Typo",))) is None
    assert packages.change("trl", "9.9", PACKER) is None


def test_an_unreadable_neighbour_means_no_claim(index, package_index):
    package_index.wheels["/files/trl-0.20.0-py3-none-any.whl"] = b"not an archive" * 9
    packages = index().view()
    assert packages.change("trl", "0.30.0", PACKER) is None
    assert packages.has("trl", "0.7.0", PACKER)


def test_nothing_after_a_date_is_seen(index, package_index):
    packages = index().view(as_of=datetime(2025, 1, 4, 12, tzinfo=UTC))
    assert str(packages.releases("trl")[-1].version) == "0.4.0"
    assert packages.change("trl", "0.2.0", PACKER) is None
    package_index.add("peft", "1.0", date=None)
    assert packages.releases("peft") is None


def test_only_the_needed_part_of_a_wheel_is_fetched(index, package_index):
    files = {"peft/__init__.py": "Lora = 1", "peft/kernels.so": random.Random(0).randbytes(2_000_000)}
    package_index.add("peft", "1.0", files, requires=["trl<0.20", "not a requirement!"])
    packages = index().view()
    assert packages.has("peft", "1.0", Symbol("peft", ("Lora",)))
    assert [str(one) for one in packages.requirements("peft", "1.0")] == ["trl<0.20"]
    assert packages.source("peft", "1.0", "peft/__init__.py") == "Lora = 1"
    assert package_index.sent < 300_000


def test_a_name_among_many_star_imports_is_found_by_searching_the_wheel(index, package_index):
    files = {f"peft/m{number}.py": f"class Net{number}: ..." for number in range(80)}
    package_index.add("peft", "1.0", files | {"peft/__init__.py": "\n".join(f"from .m{n} import *" for n in range(80))})
    assert [index().view().has("peft", "1.0", Symbol("peft", (name,))) for name in ("Net79", "Net")] == [True, False]


def test_answers_outlast_the_process_and_lists_of_releases_are_renewed(index, package_index, clock):
    with ThreadPoolExecutor(3) as pool:
        (first,) = set(pool.map(lambda _: index().view().change("trl", "0.21.0", PACKER), range(3)))
    package_index.requests.clear()
    assert index().view().change("trl", "0.21.0", PACKER) == first
    assert package_index.requests == []
    clock[0] += FRESH_SECONDS + 1
    assert index().view().change("trl", "0.21.0", PACKER) == first
    assert package_index.requests == ["/simple/trl/"]


def test_a_damaged_answer_is_asked_for_again(index, tmp_path):
    index().view().has("trl", "0.7.0", PACKER)
    for file in tmp_path.rglob("*.json"):
        file.write_text("{")
    assert index().view().has("trl", "0.7.0", PACKER)


def test_only_required_and_well_known_packages_are_looked_up(index, package_index):
    package_index.add("house-kernels", "1.0")
    assert index().view().releases("house-kernels") is None
    assert package_index.requests == []
    assert len(index().view(["House_Kernels"]).releases("house-kernels")) == 1


@pytest.mark.parametrize("fault", ["down", "trickles", "no ranges"])
def test_a_failing_index_means_no_claim_and_is_left_alone(index, package_index, clock, fault):
    package_index.fault = fault
    assert index(timeout=0.3 if fault == "trickles" else 20).view().has("trl", "0.7.0", PACKER) is None
    package_index.fault = None
    assert index().view().has("trl", "0.7.0", PACKER) is None
    clock[0] += REST_SECONDS
    assert index().view().has("trl", "0.7.0", PACKER)


def test_the_setting_names_the_index_or_turns_it_off(package_index):
    assert open_index(PackageSettings(package_index="off")) is None
    assert open_index(PackageSettings(package_index=package_index.url)).url == package_index.url


def test_a_package_is_described(index):
    assert describe(index().view(), "trl", "0.21.0", "trl:Packer").endswith(
        "trl 0.21.0 lacks trl:Packer, which 0.20.0 removed. The last release with it is 0.19.0."
    )
    assert describe(index().view(), "trl").startswith("Newest releases of trl: 0.30.0 (2025-01-30), 0.29.0")
