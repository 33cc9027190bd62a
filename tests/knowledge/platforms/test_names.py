"""GPUs as people write them in a report."""

import pytest

from knowledge import read_report
from knowledge.platforms import identify


def named(text, title="It fails"):
    report = read_report(title, f"{text}\nRuntimeError: CUDA error: no kernel image is available")
    return [fact.value for fact in report.environment.get("gpu", ())]


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("An old laptop with a 1060m, torch 2.8.0", "sm_61"),
        ("GTX1070M here", "sm_61"),
        ("my 1080ti", "sm_61"),
        ("I have a 1080 and it fails", "sm_61"),
        ("1050 Ti mobile", "sm_61"),
        ("1060 Max-Q", "sm_61"),
        ("2070 super maxq", "sm_75"),
        ("Super 2060", "sm_75"),
        ("It is a 1660.", "sm_75"),
        ("GTX 960 mobile", "sm_50"),
        ("GTX 960", "sm_52"),
        ("750 Ti", "sm_50"),
        ("Titan X (Maxwell)", "sm_52"),
        ("RTX Titan", "sm_75"),
        ("RTX 6000 Quadro", "sm_75"),
        ("3060m laptop", "sm_86"),
        ("my 3050 laptop a week ago", "sm_86"),
        ("3090 RTX", "sm_86"),
        ("GeForce 3070", "sm_86"),
        ("6000 Ada", "sm_89"),
        ("RTX A6000 Ada", "sm_89"),
        ("RTX Ada 4000", "sm_89"),
        ("6000 Pro RTX", "sm_120"),
        ("rtx6000pro", "sm_120"),
        ("two Pro 6000s", "sm_120"),
        ("RTX 5000 Pro", "sm_120"),
        ("Blackwell 6000", "sm_120"),
        ("RTX 6000 Blackwell Max-Q", "sm_120"),
        ("I upgraded to 5090 and it broke", "sm_120"),
        ("5060 with torch 2.5.1", "sm_120"),
        ("torch 2.5.1+cu124, 5080", "sm_120"),
        ("7900xtx", "gfx1100"),
        ("XTX 7900", "gfx1100"),
        ("7900-XT", "gfx1100"),
        ("6600 RX", "gfx1032"),
        ("an AMD 9070", "gfx1201"),
        ("RX 6800 mobile", "gfx1031"),
        ("RX 6800", "gfx1030"),
    ],
)
def test_a_spelling_is_understood(text, target):
    assert [identify(name)[1].target for name in named(text)] == [target]


@pytest.mark.parametrize("title", ["5090 support", "5090: no kernel image", "[Bug] Fails on 2080"])
def test_a_bare_number_in_a_title_is_a_card(title):
    assert len(named("", title)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "a 1080 pixel image",
        "a model with 1070M parameters",
        "It stops at step 5090.",
        "I set the context to 4090.",
        "shape (1, 3, 1080, 1920)",
        "shape (1080, 1920)",
        "sizes 720, 1080 and more",
        "File x.py, line 3090, in forward",
        "Ryzen 5000 Pro",
        "Threadripper PRO 5000",
        "Ryzen PRO 6000",
        "AMD 7900",
        "sizes: 2080 | 2090",
    ],
)
def test_another_number_is_no_card(text):
    assert named(text) == []


def test_a_disk_does_not_make_a_laptop():
    assert named("RTX 3060 M.2 SSD") == ["GeForce RTX 3060"]
