"""Data with known truth. Each module named in a `simulate:` block has `Settings` and `write_cohort`."""
