"""Threads to benchmark with, and the stock recipe to compare with."""

import random
import sys
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from indexer.features.embedding import DEFAULT_MODEL, TOKEN_LIMIT
from indexer.files import read_threads
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue

FORM = """### Before you report
- [x] I searched the open and closed issues, and read the troubleshooting page.

### What happened?
{story}

### Relevant log output
```
{frames}
{failure}
```

### Your environment
PyTorch version: 2.{minor}.1
CUDA used to build PyTorch: 12.{minor}
OS: Ubuntu 22.04.{minor} LTS (x86_64)
Python version: 3.11.{minor}
GPU models and configuration: GPU 0: NVIDIA {gpu}
Nvidia driver version: 5{minor}0.54.14
"""
GPUS = ("GeForce RTX 3090", "GeForce RTX 4090", "A100-SXM4-80GB", "H100 PCIe", "L4")


def sample(files: Sequence[Path], count: int) -> list[Thread]:
    """A seeded sample of the threads in these files or, with no files, generated ones."""
    chance = random.Random(0)
    if not files:
        return [_generate(number, chance) for number in range(1, count + 1)]
    threads = [thread for path in files for thread in read_threads(path, lambda fault: print(fault, file=sys.stderr))]
    return chance.sample(threads, min(count, len(threads)))


def _generate(number: int, chance: random.Random) -> Thread:
    """A filled-in form about a known fix's example, near the size of a typical real report: 2 kB and five comments."""
    fixes = [fix for fix in Catalogue.builtin().fixes if fix.examples]
    fix = chance.choice(fixes)
    vocabulary = [word for word in f"{fix.title} {fix.description}".lower().split() if word.isalpha()]

    def prose(words: int) -> str:
        return " ".join(chance.choices(vocabulary, k=words)).capitalize() + "."

    frames = (
        f'  File "/srv/app/{"_".join(chance.choices(vocabulary, k=2))}.py", line {chance.randrange(999)}, in forward'
        for _ in range(chance.randrange(2, 25))
    )
    body = FORM.format(
        story="\n\n".join(prose(chance.randrange(8, 40)) for _ in range(chance.randrange(1, 5))),
        frames="\n".join(frames),
        failure=chance.choice(fix.examples).report,
        minor=chance.randrange(1, 7),
        gpu=chance.choice(GPUS),
    )
    return Thread.model_validate(
        {
            "repository": "example/project",
            "number": number,
            "html_url": f"https://github.com/example/project/issues/{number}",
            "title": prose(8),
            "body": body,
            "state": chance.choice(("open", "closed")),
            "created_at": datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=number),
            "comments": [{"body": prose(chance.randrange(10, 150))} for _ in range(chance.randrange(11))],
        }
    )


def stock_model() -> Any:
    """Plain sentence-transformers, with the product's model and token limit, in float32."""
    import torch
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(DEFAULT_MODEL, device="cpu", model_kwargs={"dtype": torch.float32})
    model.max_seq_length = TOKEN_LIMIT
    return model


def raw_text(thread: Thread) -> str:
    return f"{thread.title}\n{thread.body}"
