"""Public benchmark instances. They live outside the project; tests that need them skip without."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("ANNEAL_TUNER_DATA", ROOT.parent / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="set ANNEAL_TUNER_DATA to run")
