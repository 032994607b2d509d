"""The code that pathbook's notebooks share."""
