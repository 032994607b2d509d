"""Measure one slide from your own code. Each call takes a path and returns the rows that the command would write."""

from helpers.errors import InputError
from helpers.study.one_slide import aggregates, burden, plaque_counts, plaques

__all__ = ["InputError", "aggregates", "burden", "plaque_counts", "plaques"]
