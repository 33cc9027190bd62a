"""Prints scores on labelled threads. Where a part has fitted weights, each tracker is left out of its own fit.

python -m benchmarks.quality THREADS [PART...] [--write]
"""

import argparse
import importlib
from pathlib import Path

PARTS = ("causes", "resolution", "retrieval", "typed")

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("threads", type=Path, help="a folder with one OWNER__REPO.jsonl.gz for each labelled tracker")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--write", action="store_true", help="store the weights that are fitted on all trackers")
parser.add_argument("--keep", type=Path, help="keep indexes here, so that a second run embeds nothing")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"{', '.join(unknown)} is not one of {', '.join(PARTS)}")
for part in arguments.parts or PARTS:
    print(f"== {part}")
    importlib.import_module(f"benchmarks.quality.{part}").run(
        arguments.threads, write=arguments.write, keep=arguments.keep
    )
