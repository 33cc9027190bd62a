"""The page, the API and a reply all give the solver's answer for the same machine."""

import pytest

NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
OLD_DRIVER = "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."
NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled"
NO_GPU = "RuntimeError: No CUDA GPUs are available"
NO_FUNCTION = "RuntimeError: HIP error: invalid device function"
LABELS = {"gpu": "GPU", "driver": "Driver version", "python": "Python version", "os": "OS"}


def reply(site, error, machine, installed):
    lines = "\n".join(f"{LABELS[name]}: {value}" for name, value in machine.items())
    return site.post("/api/diagnose", title="It fails", body=f"```\n{error}\n```\n\n{lines}\n{installed}").json["reply"]


@pytest.mark.parametrize(
    ("machine", "error", "installed", "advice"),
    [
        ({"gpu": "1080ti", "driver": "470.82"}, OLD_DRIVER, "2.8.0+cu126", "pip install torch==2.7.1+cu118"),
        ({"gpu": "Tesla K80", "driver": "470.82"}, OLD_DRIVER, "2.7.1+cu126", "pip install torch==2.3.1+cu118"),
        ({"gpu": "RTX 5090", "driver": "535.54"}, NO_GPU, "2.7.0+cu128", "needs driver 570 or newer"),
        ({"gpu": "GTX 1080 Ti", "driver": "590.44"}, NO_GPU, "2.7.0+cu126", "has dropped Pascal"),
        ({"gpu": "RTX 5090", "python": "3.8"}, NO_KERNEL, "2.4.1+cu121", "Use a newer Python"),
        ({"gpu": "Titan V"}, NO_CUDA, "2.8.0+cpu", "pip install torch==2.8.0+cu128"),
        ({"gpu": "RTX 4090", "os": "windows"}, NO_CUDA, "2.16.0+cpu", "pip install torch==2.16.0+cu132"),
        ({"gpu": "Jetson Thor"}, NO_KERNEL, "2.12.1+cu126", "pip install torch==2.12.1+cu130"),
        ({"gpu": "RTX 3060", "driver": "31.0.15.3623"}, NO_CUDA, "2.14.1+cpu", "pip install torch==2.14.1+cu126"),
        ({"gpu": "RX 9070 XT"}, NO_FUNCTION, "2.5.1+rocm6.2", "pip install torch==2.7.1+rocm6.3"),
    ],
)
def test_every_way_of_asking_gives_the_advice(site, machine, error, installed, advice):
    assert advice in site.get("/api/recommend", **machine).body
    assert advice in site.get("/compatibility", **machine).page.text
    assert advice in (reply(site, error, machine, f"PyTorch version: {installed}") or "")


def test_a_toolkit_has_to_have_the_gpus_own_target(site):
    lacks = "It needs CUDA 12.9 or newer"
    assert lacks in site.get("/compatibility", gpu="B300", cuda="12.8").page.text
    error, nvcc = "nvcc fatal   : Unsupported gpu architecture 'compute_103'", "Cuda compilation tools, release 12.8"
    assert lacks in reply(site, error, {"gpu": "B300"}, nvcc)


def test_the_page_takes_a_processor(site):
    assert "pip install" in site.get("/compatibility", gpu="T4").page.text
    assert "(sm_75) on aarch64" in site.get("/compatibility", gpu="T4", processor="aarch64").page.text
