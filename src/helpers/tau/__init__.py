"""Tau: stain masks, burden and the shapes of aggregates."""
