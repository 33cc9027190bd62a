import pytest

from knowledge import read_report
from knowledge.reading.prose.intent import reports_failure


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Training stops at step 9", "", True),
        ("[Usage]: The model repeats itself", "", True),
        ("Why is the new release half as fast?", "", True),
        ("How do I load an adapter?", "When I try, the server hangs.", True),
        ("Is this normal?", "ValueError: no such layer", True),
        ("[Feature] Support the RTX 5090", "RuntimeError: CUDA error: no kernel image is available", True),
        ("[Feature] Retry a failed download", "It fails when the network is slow.", False),
        ("[RFC] A new scheduler", "", False),
        ("Typo in the guide", "", False),
        ("How do I load an adapter?", "### Describe the bug\n\nI have read the guide.", False),
        ("Version 2.0 is out!", "Thanks to all who helped.", False),
    ],
)
def test_whether_a_thread_reports_a_failure(title, body, expected):
    assert reports_failure(read_report(title, body)) == expected
