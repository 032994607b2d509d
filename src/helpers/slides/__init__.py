"""Whole-slide images: reading at a stated scale, tissue, stains, annotations and scanning."""
