import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")

# The tests run side by side, where a library's idle threads only take the cores from each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# GitHub's schemas are a great many objects, which every full collection of garbage would walk through.
gc.set_threshold(100_000)

pytest_plugins = [f"tests.fixtures.{path.stem}" for path in sorted((Path(__file__).parent / "fixtures").glob("*.py"))]


@pytest.fixture(autouse=True, scope="session")
def isolated_settings(tmp_path_factory):
    """Keep the developer's own settings and data out of the tests, and out of the processes they start."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("GPU_TRIAGE_")]:
            patch.delenv(name)
        patch.setenv("GPU_TRIAGE_DATA", str(tmp_path_factory.mktemp("default-data")))
        patch.setenv("GPU_TRIAGE_PACKAGE_INDEX", "off")
        yield
