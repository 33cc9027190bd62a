import pytest

from knowledge import read_report
from knowledge.catalogue.scene import Scene
from knowledge.platforms.amd.targets import rocm_release
from knowledge.platforms.recommend import TypedMachine


@pytest.mark.parametrize(
    ("version", "rocm"),
    [("6.4.2", "6.4.2"), ("7.14", "7.14"), ("7.15", "10.0"), ("7.16.26385", "10.1"), ("7.40", None), ("10.1", "10.1")],
)
def test_hips_version_is_turned_into_rocms(version, rocm):
    assert rocm_release(version) == rocm


def test_each_build_says_whether_it_needs_an_override():
    builds = {build.variant: build.environment for build in TypedMachine("RX 6700 XT").recommend().builds}
    assert (builds["rocm10.1.0"], builds["rocm7.2"]) == (None, "HSA_OVERRIDE_GFX_VERSION=10.3.0")


@pytest.mark.parametrize(
    ("text", "fit"),
    [("RTX 4070, CUDA 12.1", "ok"), ("RTX 4070, CUDA 11.3", "too-old"), ("P40, CUDA 13.0", "too-new"), ("P40", None)],
)
def test_the_facts_say_whether_the_reporters_cuda_knows_the_gpu(text, fit):
    assert Scene.of(read_report("It fails", text)).facts.get("cuda_fit") == fit
