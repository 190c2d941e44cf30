"""Tests share one cache of machine code, apart from the user's own."""

import os
from pathlib import Path

os.environ.setdefault(
    "ANNEAL_TUNER_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "machine-code")
)
