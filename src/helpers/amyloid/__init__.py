"""Amyloid deposits: the network, its training, heatmaps, blobs and fields of view."""
