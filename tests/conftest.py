import os
from pathlib import Path

import pytest

import helpers  # noqa: F401 (it sets PyTorch's thread policy before any test imports PyTorch)


@pytest.fixture
def mirror():
    folder = os.environ.get("PATHBOOK_DATA")
    if not folder or not Path(folder, "slides").is_dir():
        pytest.skip("needs the public data: set PATHBOOK_DATA to a mirror of it")
    return Path(folder)
