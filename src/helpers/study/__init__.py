"""From a manifest to results and a book: tables, sources, the runner, claims and the command line."""
