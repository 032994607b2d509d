"""The code that pathbook's notebooks share."""

import os
from pathlib import Path

from helpers.files import file_state

# PyTorch's threads spin while they wait for each other. If anything else is using a core, that makes a small
# network ten times slower. The setting is read when PyTorch loads, and kernels inherit it from the command.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# Numba would otherwise keep its compiled code inside the installed package.
os.environ.setdefault(
    "NUMBA_CACHE_DIR", str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pathbook", "numba"))
)

# Python keeps running a module as it was when imported. This tells whether a helper has been edited since.
SOURCES_AT_START = {file: file_state(file) for file in Path(__file__).resolve().parent.rglob("*.py")}
