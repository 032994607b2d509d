import os
from pathlib import Path

import pytest
from hypothesis import settings

import helpers  # noqa: F401 (it sets PyTorch's thread policy before any test imports PyTorch)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def mirror():
    folder = os.environ.get("PATHBOOK_DATA")
    if not folder or not Path(folder, "slides").is_dir():
        pytest.skip("needs the public data: set PATHBOOK_DATA to a mirror of it")
    return Path(folder)
