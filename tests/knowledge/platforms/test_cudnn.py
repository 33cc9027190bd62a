"""The GPUs that cuDNN has dropped get an older one, and a report that has the newer one is told so."""

import pytest

from knowledge import read_report
from knowledge.catalogue.scene import Scene
from knowledge.platforms.recommend import TypedMachine

PIN = '"nvidia-cudnn-cu12<9.11"'


def builds(gpu, framework):
    return TypedMachine(gpu, framework=framework).recommend().builds


@pytest.mark.parametrize("framework", ["jax", "tensorflow", "onnxruntime"])
def test_pip_is_kept_from_a_cudnn_without_the_gpu(framework):
    assert [PIN in builds(gpu, framework)[0].command for gpu in ("GTX 1080", "V100", "T4")] == [True, True, False]


def test_a_build_that_uses_the_systems_cudnn_names_the_last_one():
    build = next(build for build in builds("P100", "onnxruntime") if build.version == "1.20")
    assert "cuDNN 9.10 is the last" in build.note


def test_pytorch_keeps_the_cudnn_that_it_pins():
    assert not any("cudnn" in build.command for build in builds("V100", "torch"))


@pytest.mark.parametrize(
    ("text", "dropped"),
    [
        ("Quadro P4000, onnxruntime-gpu 1.23.2\nnvidia-cudnn-cu12    9.11.0.98", True),
        ("Quadro P4000, onnxruntime-gpu 1.23.2\nnvidia-cudnn-cu12    9.10.2.21", False),
        ("GTX 970 with cuDNN 9.13", True),
        ("GTX 970 with cuDNN 9", False),
        ("GTX 1660 with cuDNN 9.13", False),
        ("Tesla K80, torch 2.5.1+cu118", True),
        ("Tesla K80, torch 2.2.2+cu118", False),
        ("V100\nnvidia-cudnn-cu12==9.10.2.21\nLoaded cuDNN version 91700", True),
        ("V100\nPyTorch version: 2.8.0+cu126\n/usr/lib/x86_64-linux-gnu/libcudnn.so.9.17.0", False),
    ],
)
def test_the_tables_find_a_cudnn_that_dropped_the_gpu(text, dropped):
    findings = Scene.of(read_report("It fails", text)).findings
    assert [finding.status for finding in findings if finding.rule == "cudnn_fit"] == ["incompatible"] * dropped
