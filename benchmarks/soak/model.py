"""A language model that is slow, and fails in every way."""

import random
import time
from collections import Counter
from typing import Any

from tests.scripted_model import ScriptedModel, answer

# The budgets are out of the way, and the time limit is short enough for a hang to reach it.
SETTINGS = {"llm_timeout": 5, "llm_daily_tokens": 10**12, "llm_author_tokens": 10**12}

_RIGHT = answer(
    cause="arch-not-built",
    headline="this build has no kernels for sm_120",
    explanation="An RTX 5090 is sm_120.",
    evidence=["RuntimeError: CUDA error: no kernel image is available for execution on the device"],
    steps=[{"text": "Install a build that supports this GPU.", "command": None}],
)
_TURNS = {"answer": (_RIGHT, 6), "429": (429, 1), "500": (500, 1), "nonsense": ("Well...", 1), "hang": ("hang", 1)}
_SLOWEST = 2  # seconds


def make_unreliable(model: ScriptedModel, chance: random.Random) -> Counter[str]:
    """Returns the count of its turns by kind, which grows as it is asked."""
    counts: Counter[str] = Counter()

    def turn(_request: object) -> Any:
        time.sleep(chance.uniform(0, _SLOWEST))
        (kind,) = chance.choices(list(_TURNS), [weight for _, weight in _TURNS.values()])
        counts[kind] += 1
        return _TURNS[kind][0]

    model.otherwise = turn
    return counts
