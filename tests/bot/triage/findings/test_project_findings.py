import pytest

from bot.triage.findings import find, without_unknown_flags
from indexer.threads import Thread
from knowledge.catalogue.steps import Step
from knowledge.reading import read_report
from tests.fixtures.project import day

FAQ = """# FAQ

## Shards

If you see

```
ValueError: Shard <name> of 8 does not divide evenly among the workers
```

then pass `--pad-shards`, which fills the last one.

## RuntimeError: the tokenizer cache was written by another process

Delete `~/.cache/tunekit` and start again.

## Columns

`ValueError: Bad data. Dataset 'alpaca' lacks the column 'output'`: set `column`.

## Sample output

Run it, and you get

```
RuntimeError: this sample shows how an error is printed
```

## Memory

After `CUDA out of memory. Tried to allocate 2 GiB`, use a smaller batch for a start.

## Libraries

`libkit.so.2: cannot open shared object file` means that you need to install the runtime.

## Packing

After `sequences are too long to be packed together`, you should pass `--split-long` to the trainer.
"""
CHANGELOG = """# Changelog

## 1.3.0

### Fixed

- `'Router' object has no attribute 'gate_bias'` when resuming
  from a checkpoint.
- A `KeyError` for `rope_theta` in older configs.
- cannot unpack non-iterable NoneType object in `load_rows`
- Expected all tensors to be on the same device, but found at least two devices
- The error message `no schedule is registered for warm_restart` is clearer.

### Known issues

- `'Router' object has no attribute 'top_experts'` is not fixed yet.

## 1.2.0

- Fixed `'Router' object has no attribute 'old_bias'`.
- Dropped `--legacy-io`; the new reader is always used.
"""
FORM = """name: Bug report
body:
- type: textarea
  attributes: {label: What happened}
- type: textarea
  attributes: {label: Traceback}
- type: input
  attributes: {label: Version, description: "The output of `tunekit --version`"}
  validations: {required: true}
"""
GUIDE = """# Writing a plug-in

Register yours lazily, to avoid `the registry is frozen once a worker starts`.

## Names

If you get `two plug-ins have claimed the same short name`, change yours.
"""
ANALYSIS = (
    "The reader closes its file when the first epoch ends, and the second epoch never opens it again, "
    "so there is nothing left for it to read."
)
IMAGE = "![image](https://github.com/user-attachments/assets/1)"


@pytest.fixture(scope="module")
def project(shared_checkout):
    commit, flags = shared_checkout.commit, 'add("--pad-shards")\n'
    package = {"pyproject.toml": '[project]\nname = "tunekit"', "tunekit/__init__.py": "", "tunekit/run.py": ""}
    commit({**package, "tunekit/cli.py": flags + 'add("--legacy-io")'}, tag="v1.1.0")
    commit({"tunekit/cli.py": flags, "docs/faq.md": FAQ, ".github/ISSUE_TEMPLATE/bug.yml": FORM}, tag="v1.2.0")
    commit({"tunekit/cli.py": flags + 'add("--split-long")', "tunekit/run.py": '"OtterLM", "TUNEKIT_FAST"'}, "Otters")
    commit({"docs/plug-ins.md": GUIDE}, "Fix name 'step_count' is not defined")
    commit({"CHANGELOG.md": CHANGELOG}, "Fix name 'undone_name' is not defined", tag="v1.3.0")
    commit({}, "Revert \"Fix name 'undone_name' is not defined\"")
    commit({}, "Fix the loader\n\nIt raised NameError: name 'row_total' is not defined")
    return shared_checkout.open()


def crash(message, version="1.2.0", function="run", package="tunekit"):
    frame = f'File "/venv/lib/python3.12/site-packages/{package}/run.py", line 1, in {function}'
    return (
        f"tunekit=={version}\n" if version else ""
    ) + f"```\nTraceback (most recent call last):\n  {frame}\n    go()\n{message}\n```"


def found(project, body, title="Training fails", **fields):
    findings = find(Thread(title=title, body=body, **fields), read_report(title, body, project="tunekit"), project)
    return findings[0] if findings else None


def test_the_docs_are_quoted_and_linked(project):
    finding = found(project, crash("ValueError: Shard train_b of 12 does not divide evenly among the workers"))
    assert finding.explanation.startswith(
        f"From [FAQ › Shards]({project.head.link('docs/faq.md', 5, 11)}):\n\n> If you see"
    )
    assert finding.explanation.endswith("> then pass `--pad-shards`, which fills the last one.")


@pytest.mark.parametrize(
    ("body", "covered"),
    [
        (crash("RuntimeError: The tokenizer cache was written by another process. Stopping."), True),
        (crash("ValueError: Bad data. Dataset 'mine' lacks the column 'answer'"), True),
        (crash("ImportError: /opt/lib/libkit.so.2: cannot open shared object file"), True),
        (crash("ImportError: libkit.so.3: cannot open shared object file"), False),
        (crash("ValueError: sequences are too long to be packed together", "1.3.0"), True),
        (crash("ValueError: sequences are too long to be packed together"), False),  # 1.2.0 lacks the flag
        (crash("RuntimeError: the registry is frozen once a worker starts"), False),
        (crash("RuntimeError: two plug-ins have claimed the same short name"), True),
        (crash("RuntimeError: this sample shows how an error is printed"), False),
        (crash("RuntimeError: CUDA out of memory. Tried to allocate 2 GiB"), False),
        (crash("ValueError: Shard a of 2 does not divide evenly among the workers") + "\nI use --pad-shards", False),
        (crash("RuntimeError: the tokenizer cache was written by another process") + "\nI read docs/faq.md", False),
    ],
)
def test_when_the_docs_cover_an_error(project, body, covered):
    assert getattr(found(project, body), "kind", None) == ("docs" if covered else None)


def test_a_release_that_fixes_it_is_named_with_its_words(project):
    body = crash("AttributeError: 'Router' object has no attribute 'gate_bias'")
    finding = found(project, body)
    assert finding.headline == "tunekit 1.3.0 fixes this, and you have 1.2.0."
    assert finding.explanation.endswith(
        "> `'Router' object has no attribute 'gate_bias'` when resuming from a checkpoint."
    )
    assert finding.steps[0].command == 'pip install --upgrade "tunekit>=1.3.0"'
    assert found(project.as_of(day(4)), body) is None


@pytest.mark.parametrize(
    ("body", "headline"),
    [
        (crash("KeyError: 'rope_theta'"), "tunekit 1.3.0 fixes this"),
        (crash("NameError: name 'step_count' is not defined"), "tunekit 1.3.0 fixes this"),
        (crash("NameError: name 'row_total' is not defined"), "A commit after your version, 1.2.0, fixes this"),
        (crash("TypeError: cannot unpack non-iterable NoneType object", function="load_rows"), "tunekit 1.3.0 fixes"),
        (crash("ValueError: Model architectures ['OtterLM'] are not supported"), "tunekit 1.3.0 adds `OtterLM`"),
        ("tunekit==1.2.0\ntrain: error: unrecognized arguments: --split-long", "tunekit 1.3.0 adds `--split-long`"),
        ("tunekit==1.3.0\ntrain: error: unrecognized arguments: --legacy-io", "tunekit 1.2.0 removed `--legacy-io`"),
        ("tunekit==1.3.0\ntrain: error: unrecognized arguments: --pad_shards", "The flag is spelled `--pad-shards`"),
    ],
)
def test_what_ties_a_release_to_an_error(project, body, headline):
    assert found(project, body).headline.startswith(headline)


@pytest.mark.parametrize(
    "body",
    [
        crash("AttributeError: 'Router' object has no attribute 'gate_bias'", "1.3.0"),
        crash("AttributeError: 'Router' object has no attribute 'gate_bias'", "1.3.0.dev4"),
        crash("AttributeError: 'Router' object has no attribute 'gate_bias'", None),
        crash("AttributeError: 'Decoder' object has no attribute 'gate_bias'"),
        crash("AttributeError: 'Router' object has no attribute 'old_bias'"),
        crash("AttributeError: 'Router' object has no attribute 'top_experts'"),
        crash("AttributeError: 'Config' object has no attribute 'rope_theta'"),
        crash("TypeError: cannot unpack non-iterable NoneType object", function="save_rows"),
        crash("RuntimeError: Expected all tensors to be on the same device, but found at least two devices"),
        crash("ValueError: no schedule is registered for warm_restart"),
        crash("NameError: name 'undone_name' is not defined"),
        crash("ValueError: Model architectures ['OtterLM'] are not supported", package="other"),
        "tunekit==1.2.0\ntrain: error: unrecognized arguments: --of-my-script",
    ],
)
def test_no_upgrade_is_urged_without_a_tie(project, body):
    assert found(project, body) is None


@pytest.mark.parametrize(
    ("title", "body", "facts"),
    [
        ("Training fails", f"With tunekit 1.2.0 I get this error:\n{IMAGE}", ["traceback"]),
        ("Crash at start", "tunekit 1.2.0. The log is at https://pastebin.com/abc", ["traceback"]),
        ("Crash at start", "It stops with an error.", ["traceback", "version"]),
        ("Training fails", "With the latest I get TypeError: 'int' object is not callable", []),
        ("Crash: 'Router' object has no attribute 'gate'", "It stops with an error.", []),
        ("Crash at start", "It stops with an error after trainer.fit(model).", []),
        ("Crash at start", "It stops with an error. See https://example.com/notebook", []),
        ("Crash at start", f"{ANALYSIS} I get this error:\n{IMAGE}", []),
        ("Training fails", crash("KeyError: 'x'", None) + "\n### Version\n\n_No response_", []),
        ("Crash at start", "It stops with an error.\n### Version\n\nYesterday's image", ["traceback"]),
        ("Training fails", crash("KeyError: 'x'") + f"\nThe error:\n{IMAGE}", []),
        ("Crash at start", "[log.txt](https://github.com/user-attachments/files/1/log.txt)", []),
        ("Crash at start", "It ends without any error message.", []),
        ("Crash at start", "It stops with an error.\n```shell\n\n```", ["traceback", "version"]),
        ("Table of cards", f"Is mine supported? The table may have an error.\n{IMAGE}", []),
        ("The loss is wrong", f"It rises after an hour:\n{IMAGE}", []),
        ("[Feature] Colour", f"Please show an error like this:\n{IMAGE}", []),
    ],
)
def test_only_what_a_failure_report_lacks_is_asked_for(project, title, body, facts):
    finding = found(project, body, title)
    assert [question.fact for question in finding.questions] == facts if facts else finding is None


def test_without_a_form_only_an_unseen_error_is_asked_for(project):
    assert found(project, "It stops with an error.", "Crash").questions[1].command == "tunekit --version"
    assert found(project, "It stops with an error.", "Crash", author_association="MEMBER") is None
    assert found(project.as_of(day(1)), "It stops with an error.", "Crash") is None
    assert found(None, f"I get an error: {IMAGE}").headline == "Please add the error as text."


def test_a_step_names_no_flag_that_the_reporters_version_lacks(project):
    kept = ["Pass `--pad-shards`.", "Run `docker run --split-long`.", "Set `NCCL_DEBUG=INFO`.", "Give it `--other`."]
    lacked = ["Pass `--split-long`.", "Set `TUNEKIT_FAST=1`.", "Pass `--legacy-io`.", "Run `tunekit --invented`."]
    steps, report = (
        tuple(Step(text=text) for text in kept + lacked),
        read_report("Crash", "tunekit==1.2.0", project="tunekit"),
    )
    assert [step.text for step in without_unknown_flags(steps, report, project)] == kept
    upgraded = (Step(text="Upgrade.", command="pip install -U tunekit"), steps[4])
    assert without_unknown_flags(upgraded, report, project) == upgraded


@pytest.mark.parametrize(
    ("subject", "mended", "speaks"),
    [
        ("Fix resuming", "return state.steps_done", True),
        ("Fix an AttributeError", "return getattr(state, 'step_total', 0)", True),
        ("Fix the rounding", "return int(state.step_total)", False),
        ("Rename a field", "return state.steps_done", False),
    ],
)
def test_a_fix_that_replaced_the_failing_line(checkout, subject, mended, speaks):
    checkout.commit(
        {"setup.py": "setup(name='tunekit')", "tunekit/__init__.py": "", "tunekit/run.py": "return state.step_total\n"}
    )
    checkout.commit({"tunekit/run.py": mended}, subject, tag="v2.0")
    body = crash("AttributeError: 'State' object has no attribute 'step_total'", None)
    finding = found(checkout.open(), body.replace("go()", "return state.step_total"))
    assert (finding and finding.headline) == ("tunekit 2.0 fixes this." if speaks else None)
