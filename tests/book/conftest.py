import os
from pathlib import Path

import pytest

from helpers import shipped


@pytest.fixture(scope="module")
def site():
    named = os.environ.get("PATHBOOK_BOOK")
    folder = Path(named or shipped.BOOK / "_build/html").resolve()
    if not named and not (folder / "ledger.html").exists():
        pytest.skip("needs the default book: run `make book PROFILE=quick`, or name its html folder in PATHBOOK_BOOK")
    assert (folder / "index.html").exists()
    return folder
