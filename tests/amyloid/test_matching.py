import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, f1_score

from helpers.amyloid.labels import EDGES
from helpers.amyloid.matching import best_threshold, detection_scores, match_boxes, scores_with_intervals


def test_a_box_is_matched_once_by_its_own_kind_and_ignored_areas_cost_nothing():
    boxes = pd.DataFrame(
        [("cored", 0, 0, 10, 10), ("cored", 20, 0, 30, 10), ("caa", 40, 0, 50, 10), ("ignore", 60, 0, 70, 10)],
        columns=["kind", *EDGES],
    )
    found = pd.DataFrame({"kind": "cored", "x_um": [4, 6, 45, 65], "y_um": 5, "confidence": [0.6, 0.9, 0.7, 0.8]})
    matches = match_boxes(found, boxes, ["cored"], 2)
    assert matches[["confidence", "boxed"]].to_numpy().tolist()[:4] == [
        [0.9, True],
        [0.7, False],
        [0.6, False],
        [0, True],
    ]
    measures = scores_with_intervals(matches.assign(case_id="a"), 0.5, n_resamples=100, seed=0).set_index("measure")
    assert measures["ours"].to_dict() == pytest.approx(
        {"AP": 0.5, "precision": 1 / 3, "recall": 0.5, "F1": 0.4, "false alarms per mm²": 1}
    )
    assert measures["low"].isna().all()


@pytest.fixture
def ranked():
    rng = np.random.default_rng(0)
    confidence = rng.integers(1, 50, 600) / 50
    return pd.DataFrame(
        {
            "confidence": confidence,
            "boxed": rng.random(600) < confidence,
            "area_mm2": 0.1,
            "case_id": np.arange(600) % 12,
        }
    )


def test_scores_agree_with_scikit_learn_with_ties_and_weights(ranked):
    weights = np.random.default_rng(1).integers(0, 4, len(ranked))
    ours = detection_scores(ranked, 0.5, weights)
    assert ours["AP"] == pytest.approx(
        average_precision_score(ranked["boxed"], ranked["confidence"], sample_weight=weights)
    )
    assert ours["F1"] == pytest.approx(f1_score(ranked["boxed"], ranked["confidence"] >= 0.5, sample_weight=weights))


def test_repeating_every_image_within_its_case_leaves_the_intervals_alone(ranked):
    once, thrice = (scores_with_intervals(pd.concat([ranked] * n), 0.5, n_resamples=200, seed=0) for n in (1, 3))
    pd.testing.assert_frame_equal(once, thrice)
    assert (once["low"] < once["ours"]).all() and (once["ours"] < once["high"]).all()


def test_the_best_threshold_parts_hits_from_false_alarms(ranked):
    assert best_threshold(ranked.assign(boxed=ranked["confidence"] > 0.7)) == pytest.approx(0.71, abs=0.02)
