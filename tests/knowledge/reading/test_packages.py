"""Every package whose version a report states."""

import pytest

from knowledge import read_report


def packages(body, **options):
    return " ".join(f"{name}={fact.value}" for name, fact in read_report("", body, **options).packages.items())


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "Package    Version\n---------- -------\nOdd_Kit    1.2.3\nmill       0.4.0.dev0  /src/mill\n"
            "pywin32    306\nzope.event 5.0.1",
            "mill=0.4.0.dev0 odd-kit=1.2.3 pywin32=306 zope-event=5.0.1",
        ),
        ("Name: oddkit\nVersion: 1.2.post1\nRequires: trl", "oddkit=1.2.post1"),
        ("oddkit==1.2\n[pip3] torch==2.6.0+cu124", "oddkit=1.2 torch=2.6.0"),
        ("[conda] blas   1.0   mkl_0\n[conda] oddkit   0.2.1   pypi_0   pypi", "blas=1.0 oddkit=0.2.1"),
        (
            "  - oddkit=1.2.3=py310h1\n  - numpy=1.26.4=py310_0\n  - zlib=1.2.13=h5eee18b_0",
            "numpy=1.26.4 oddkit=1.2.3 zlib=1.2.13",
        ),
        ("Uninstalled 2 packages in 3ms\n - oddkit==1.0.0\n - gone==3.0.0\n + oddkit==1.1.0", "oddkit=1.1.0"),
        (
            "Collecting trl==0.9.0\n  Downloading peft-0.3.0-py3-none-any.whl\n"
            "Requirement already satisfied: six>=1.5 in /env (from vllm==0.1.0) (1.16.0)\n"
            "Found existing installation: numpy 2.0.0\n  Successfully uninstalled numpy-2.0.0\n"
            "Successfully installed odd-kit-1.2.3 s3fs-2024.1\nSuccessfully installed odd-kit-1.3.0",
            "odd-kit=1.3.0 s3fs=2024.1 six=1.16.0",
        ),
        ("trl 0.9.6 requires numpy<2.0.0, but you have numpy 2.1.0 which is incompatible.", "numpy=2.1.0 trl=0.9.6"),
        (
            "- `transformers` version: 4.50.0\n- Oddkit version: 1.2.3\n- GCC version: 11.4.0",
            "oddkit=1.2.3 transformers=4.50.0",
        ),
        (
            "sglang: 0.4.1\noddkit: 0.1.6\nother: Module Not Found\npackaging: 24.1\nCUDA: 12.4.1",
            "oddkit=0.1.6 packaging=24.1 sglang=0.4.1",
        ),
        (
            "==((====))==  Unsloth 2025.3.1: Fast Llama patching. Transformers: 4.50.0.",
            "transformers=4.50.0 unsloth=2025.3.1",
        ),
        ("vllm==0.5.0\nINFO 01-02 api_server.py:5] vLLM API server version 0.6.3.post1", "vllm=0.6.3.post1"),
        ("pip install --upgrade flash_attn==2.5.8", "flash-attn=2.5.8"),
        ("vllm/vllm-openai:v0.8.2", "vllm=0.8.2"),
        ("I use trl 0.24.0 with flash attention 2.7 and PyTorch 2.4.", "flash-attn=2.7 torch=2.4 trl=0.24.0"),
        ("We run oddkit v1.2.3.\n```\nimport oddkit\n```", "oddkit=1.2.3"),
        ("It works with trl 0.19.0 but fails with 0.20.0.", "trl=0.20.0"),
        ("I upgraded peft from 0.10.0 to 0.11.1.", "peft=0.11.1"),
        ("It worked with trl 0.19.0. The docs say that it needs peft 0.3 or later.", ""),
        ("ImportError: please run `pip install bitsandbytes==0.43.1`", ""),
        ("Warning: this has only been added since PyTorch 2.4 (function operator())", ""),
        ("wandb version 0.17.1 is available!", ""),
        ('"transformers_version": "4.31.0"\nassert loss==0.5', ""),
        ("loss    0.25\naccuracy    0.91\nepoch    3.0\nSee section 1.2.3 at 10.0.0.1", ""),
    ],
)
def test_each_form(body, expected):
    assert packages(body) == expected


def test_a_long_list_is_read_whole():
    assert len(read_report("", "\n".join(f"kit{number}==1.0.{number}" for number in range(700))).packages) == 700


def test_the_project_is_a_package_too():
    assert packages("version: 3822 (abcdef1)", project="org/llama.cpp") == "llama-cpp=3822"
    assert packages("RUN pip install tunekit      35.9s", project="org/tunekit") == ""
    assert packages("Tunekit 1.1 worked, and tunekit 1.2 fails.", project="org/tunekit") == "tunekit=1.2"


def test_a_later_comment_replaces_only_the_packages_that_it_names():
    assert packages("trl==0.9.0\npeft==0.3.0", follow_ups=["I now have trl 0.12.1"]) == "peft=0.3.0 trl=0.12.1"
