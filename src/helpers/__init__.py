"""The code that pathbook's notebooks share."""

import os

# PyTorch's threads spin while they wait for each other. If anything else is using a core, that makes a small
# network ten times slower. The setting is read when PyTorch loads, and kernels inherit it from the command.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
