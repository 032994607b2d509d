"""One module for each `source:` of a manifest. Its `table(fetch)` returns the cohort in our columns."""
