"""From finished chapters to a book. The template of a page lies beside its module."""
