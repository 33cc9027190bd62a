import re

import pytest

from knowledge.catalogue.fixes import Catalogue, read_fix
from scripts.check_flags import advised, check
from tests.scripts.packages import wheel

FIX = """
title = "Graphs fail"
summary = "graphs fail"
symptoms = [{{says = ["capture failed"], weight = 9}}]
steps = [{{{step}}}]
"""
OLD = """parser.add_argument(
    "--disable-cuda-graph",
    action="store_true",
)
parser.add_argument("--tp-size", type=int)
aiter = os.getenv("SGLANG_USE_AITER")"""
NEW = """REMOVED = {"--disable-cuda-graph": "use --disable-decode-cuda-graph"}
class Arguments:
    disable_cuda_graph: A[bool, Arg(no_cli=True)] = False
    disable_decode_cuda_graph: A[bool, "Run without graphs."] = False
    tp_size: A[int, "How many GPUs."] = 1
aiter = os.getenv("SGLANG_USE_AITER_MOE")"""


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ('text = "Lower `--tp-size`.", when = ["uses.sglang"]', [("ok", "--tp-size is in sglang")]),
        (
            'text = "Add this.", command = "--disable-cuda-graph", when = ["program=sglang"]',
            [("stale", "--disable-cuda-graph is not in sglang 1.0.1")],
        ),
        (
            'text = "Add `--disable-cuda-graph`.", when = ["program=sglang", "package.sglang<1"]',
            [("ok", "--disable-cuda-graph is in sglang")],
        ),
        (
            'text = "Add `--disable-decode-cuda-graph`.", when = ["program=sglang"]',
            [("older", "--disable-decode-cuda-graph is not in sglang 0.4.10")],
        ),
        (
            'text = "Add `--disable-cuda-graph` before 1.0.", when = ["program=sglang", "!package.sglang"]',
            [("ok", "--disable-cuda-graph is in sglang")],
        ),
        (
            'text = "Set this.", command = "export SGLANG_USE_AITER=0"',
            [("stale", "SGLANG_USE_AITER is not in sglang 1.0.1")],
        ),
        (
            'text = "Add `--tp-size 2`.", when = ["program=vllm|sglang"]',
            [
                ("ok", "--tp-size is in sglang"),
                ("unchecked", "--tp-size: no release of vllm that the step is for is at hand"),
            ],
        ),
        (
            'text = "Add `--lowvram`.", command = "HSA_XNACK=1 ls --all", when = ["program=comfyui"]',
            [("unchecked", "no package is known to read --lowvram, HSA_XNACK")],
        ),
    ],
    ids=["kept", "removed", "held to old releases", "added", "any", "renamed variable", "not at hand", "no package"],
)
def test_a_setting_is_checked_in_the_releases_that_its_step_is_for(tmp_path, step, expected):
    wheel(tmp_path, "sglang", "0.4.10", {"sglang/server_args.py": OLD})
    wheel(tmp_path, "sglang", "1.0.1", {"sglang/server_args.py": NEW, "sglang/benchmarks/speed.py": OLD})
    found = sorted(check(advised([read_fix("graphs.toml", FIX.format(step=step))]), tmp_path))
    assert [(kind, text.removeprefix("graphs: ")) for kind, text in found] == expected


def test_no_step_leaves_a_name_for_the_reporter_to_fill_in():
    steps = [step for fix in Catalogue.builtin().fixes for step in fix.steps]
    texts = [f"{step.text} {step.general} {step.command} {step.windows}" for step in steps]
    assert [text for text in texts if re.search(r"\b(PACKAGE|MODEL|PROGRAM)\b", text)] == []
