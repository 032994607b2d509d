import numpy as np
import torch

from helpers.amyloid.blobs import find_deposits
from helpers.amyloid.heatmaps import image_confidence
from helpers.amyloid.labels import centres
from helpers.amyloid.matching import detection_scores, match_boxes
from helpers.amyloid.network import DESIGNS
from helpers.amyloid.training import DetectorTraining, train_network
from helpers.simulate.amyloid_slides import draw_amyloid, training_fields
from helpers.simulate.section import draw_anatomy
from helpers.slides.regions import CORTEX


def test_deposits_are_planted_at_the_density_asked_for_and_under_their_boxes():
    rng = np.random.default_rng(0)
    anatomy = draw_anatomy((1536, 2048), rng)
    drawn = [draw_amyloid(anatomy, {"cored": 20, "diffuse": 0, "caa": 0}, rng) for _ in range(30)]
    cortex_mm2 = np.count_nonzero(anatomy.regions == CORTEX) * 0.5**2 / 1e6
    # Those that would overlap or leave the tissue are dropped.
    assert 13 < np.mean([len(boxes) for _, boxes in drawn]) / cortex_mm2 < 22
    for chromogen, boxes in drawn:
        x, y = centres(boxes).round().astype(int).T
        assert (chromogen[y, x] >= 0.9).all()
    chromogen, boxes = draw_amyloid(anatomy, {"cored": 0, "diffuse": 0, "caa": 0}, rng)
    assert boxes.empty and not chromogen.any()


def test_a_small_network_learns_simulated_plaques_and_fine_tuning_starts_from_it():
    *lessons, unseen = training_fields(4, 2.0, seed=0)
    settings = {"seed": 0, "device": torch.device("cpu")}
    network = train_network(lessons, DESIGNS["small"], DetectorTraining(150, 0.01), **settings)
    tuned = train_network(lessons, DESIGNS["small"], DetectorTraining(10, 1e-4), start=network, **settings)
    for learner in (network, tuned):
        found, _ = find_deposits(image_confidence([learner], unseen.rgb), 8, {"cored": 0})
        assert detection_scores(match_boxes(found, unseen.boxes, ["cored"], 1), 0.5)["AP"] > 0.8
    assert not torch.equal(network.out.weight, tuned.out.weight)
