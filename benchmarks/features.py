"""Slide to patch features, against LazySlide's `feature_extraction` with the same encoder and the same patches.

python benchmarks/features.py [SLIDE]    # without one, a simulated 8192 px section

PEER_PYTHON names the interpreter of an environment that has lazyslide.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from _timing import slide_to_time
from sklearn.metrics.pairwise import paired_cosine_distances

from helpers.learning.device import pick_device
from helpers.learning.encoders import load_encoder
from helpers.slides.patches import patch_features
from helpers.slides.reader import Slide
from helpers.slides.scan import Section
from helpers.slides.survey import survey

ENCODER = "resnet18.a1_in1k"
PEER = f"""
import sys, time, lazyslide, numpy
from wsidata import open_wsi
slide = open_wsi(sys.argv[1], reader="openslide", store=sys.argv[2] + ".zarr")
lazyslide.pp.find_tissues(slide)
lazyslide.pp.tile_tissues(slide, 224, mpp=0.5)
start = time.perf_counter()
lazyslide.tl.feature_extraction(slide, "{ENCODER}", key_added="features", device="cpu", pbar=False)
seconds = time.perf_counter() - start
numpy.savez(sys.argv[2], seconds=seconds, corners=slide["tiles"].bounds[["miny", "minx"]], features=slide["features"].X)
"""

if not os.environ.get("PEER_PYTHON"):
    print("Slide to patch features: skipped. Set PEER_PYTHON to the interpreter of an environment with lazyslide.")
    sys.exit()
scratch = tempfile.TemporaryDirectory()
path = slide_to_time(Path(scratch.name))
command = [os.environ["PEER_PYTHON"], "-W", "ignore", "-c", PEER, path, Path(scratch.name, "peer.npz")]
subprocess.run(command, check=True, env={key: value for key, value in os.environ.items() if key != "OMP_WAIT_POLICY"})
peer = np.load(Path(scratch.name, "peer.npz"))

with Slide(path) as slide:
    section, corners = Section(slide, survey(slide)), peer["corners"] * slide.mpp
    start = time.perf_counter()  # like the peer's, our time includes loading the encoder
    ours = patch_features(section, corners, side_um=112, encoder=load_encoder(ENCODER).frozen(pick_device("cpu")))
    seconds = time.perf_counter() - start
    exact = patch_features(section, corners, side_um=112, encoder=load_encoder(ENCODER))
cosines = [paired_cosine_distances(ours, other).max() for other in (exact, peer["features"])]
cosines = [1 - distance for distance in cosines]
assert cosines[0] >= 0.99
print(f"Least cosine similarity: {cosines[0]:.4f} to float32, {cosines[1]:.4f} to the peer")
rates = len(corners) / seconds, len(corners) / peer["seconds"]
print(f"Slide to patch features: ours {rates[0]:.0f} tiles/s, peer {rates[1]:.0f} tiles/s, {rates[0] / rates[1]:.1f}x")
