"""The frames that lead to a crash, in each form that tracebacks are pasted in."""

import pytest

from knowledge import read_report

FILE = "/env/site-packages/mill/rope.py"
ERROR = "RuntimeError: CUDA error: misaligned address"
PLAIN = f"""Traceback (most recent call last):
  File "run.py", line 4, in <module>
    turn(q)
  File "{FILE}", line 71, in turn
    return kernel(q)
           ^^^^^^^^^
{ERROR}
CUDA kernel errors might be asynchronously reported at some other API call."""
RANKED = "\n".join(f"[rank3]: {line}" for line in PLAIN.splitlines()[:-1])
FORMS = {
    "plain": (PLAIN, "run.py"),
    "ranked": (RANKED, "run.py"),
    "on one line": (" ".join(PLAIN.split()), "run.py"),
    "on one line, with its indents": (PLAIN.replace("\n", " "), "run.py"),
    "ranked on one line": (RANKED.replace("\n", " "), "run.py"),
    "jupyter": (
        f"Cell In[2], line 4\n      3 q = 1\n----> 4 turn(q)\n\nFile {FILE}:71, in Rope.turn(self, q)\n"
        f"     70 # turn it\n---> 71     return kernel(q)\n\n{ERROR}",
        "Cell In[2]",
    ),
    "vs code": (
        "Cell In[2], [line 4](vscode-notebook-cell:?execution_count=2&line=4)\n"
        "----> [4](vscode-notebook-cell:?execution_count=2&line=4) turn(q)\n\n"
        f"File [{FILE}:71](https://file+.vscode-resource.example/rope.py:71), in turn(q)\n"
        f"---> <a href='file://{FILE}?line=70'>71</a>     return kernel(q)\n\n{ERROR}",
        "Cell In[2]",
    ),
    "colab": (
        "[<ipython-input-2-ab12>](https://localhost:8080/#) in <cell line: 4>()\n----> 4 turn(q)\n\n1 frames\n"
        f"[{FILE}](https://localhost:8080/#) in turn(q)\n     70 # turn it\n---> 71     return kernel(q)\n\n{ERROR}",
        "<ipython-input-2-ab12>",
    ),
    "rich": (
        "╭─ Traceback (most recent call last) ─╮\n│ run.py:4 in <module>    │\n│      │\n│ ❱ 4 turn(q)    │\n"
        f"│ {FILE[:22]} │\n│ {FILE[22:]}:71 in turn    │\n│      │\n│ ❱ 71 │   return kernel(q)   │\n╰───╯\n{ERROR}",
        "run.py",
    ),
    "pytest": (f"run.py:4: in <module>\n    turn(q)\n{FILE}:71: in turn\n    return kernel(q)\nE   {ERROR}", "run.py"),
}


def frames(body):
    return [(frame.file, frame.line, frame.function) for frame in read_report("It stops", body).frames]


@pytest.mark.parametrize(("body", "script"), FORMS.values(), ids=FORMS)
def test_every_form_of_one_traceback_gives_its_frames_and_its_crash(body, script):
    assert frames(body) == [(script, 4, "<module>"), (FILE, 71, "turn")]
    crash = read_report("It stops", body).crash
    assert crash == read_report("It stops", PLAIN).crash
    assert (crash.message, bool(crash.fingerprint)) == (ERROR, True)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/src/ggml/rope.cu:61: GGML_ASSERT(n > 0) failed", [("/src/ggml/rope.cu", 61, None)]),
        ("mill: D:\\mill\\a.cpp:9: void pack(int): Assertion `n' failed.", [("D:/mill/a.cpp", 9, "pack")]),
        (
            "CUDA error: invalid argument\n  current device: 0, in function mul at /src/mm.cu:25",
            [("/src/mm.cu", 25, "mul")],
        ),
        (
            "Segmentation fault\n#0  0x7f01 in __memcpy () from /lib/libc.so.6\n"
            "#1  0x7f02 in pack (n=3) at src/pack.cpp:77\n#2  0x7f03 in mill::run() () from /lib/libmill.so",
            [("", None, "mill::run"), ("src/pack.cpp", 77, "pack")],
        ),
        ("It is slow.", []),
    ],
)
def test_native_frames(body, expected):
    assert frames(body) == expected
