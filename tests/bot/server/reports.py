"""What the tests of the running server share."""

TITLE = "No kernel image is available on my RTX 5090"
BODY = """\
Training stops at the first step:

```
RuntimeError: CUDA error: no kernel image is available for execution on the device
```

Ubuntu 24.04, RTX 5090, driver 570.133.07, torch 2.5.1+cu124
"""


def solved_issue(repo, title, fix="Reinstall the wheel with `pip install --force-reinstall example`."):
    issue = repo.issue(title, f"{title}, every time.\n\nRuntimeError: CUDA error: an illegal memory access")
    issue.comment(fix)
    issue.comment("That worked, thanks!", author="reporter")
    issue.close()
    return issue


def found(running, words):
    """The addresses that an anonymous visitor's search finds."""
    answer = running.get("/api/search?limit=50&q=" + words.replace(" ", "+"))
    assert answer.status == 200, answer.text
    return [result["url"] for result in answer.json()["results"]]
