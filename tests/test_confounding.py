import pandas as pd
import pytest

from helpers.confounding import confounding, graded_confounding
from helpers.study.cohorts.scan_batches import with_typed_sizes_grouped
from helpers.vocabulary import is_antibody_against
from helpers.volumes.outcomes import outcome_confounding


@pytest.mark.parametrize(
    ("diagnoses", "batches", "decides"),
    [
        ("aabb", "xxyy", True),
        ("aabb", "xyxy", False),
        ("aabb", "xxxx", False),
        ("aaaa", "xxyy", False),
        ("aabbcc", "xxxxyy", True),  # one diagnosis stands apart
        ("a" * 10 + "b" * 10, "x" * 11 + "y" * 9, True),  # one stray slide
        ("a" * 10 + "b" * 10, "x" * 14 + "y" * 6, False),
        ("a" * 10 + "b" * 10, "abcdefghij" + "aklmnopqrs", False),  # small batches that overlap by chance
        ("aabb", ["x", "x", None, None], True),  # blank cells are a batch
        ("aabbc", "xyxyz", False),  # one case is no group
    ],
)
def test_a_batch_decides_if_it_separates_two_of_the_groups(diagnoses, batches, decides):
    rows = pd.DataFrame({"case_id": range(len(batches)), "diagnosis": list(diagnoses), "scan_device": list(batches)})
    assert confounding(rows) == ("scanner decides diagnosis" if decides else "")


def test_a_threshold_for_each_diagnosis_is_a_batch():
    rows = pd.DataFrame({"case_id": range(4), "diagnosis": list("aabb"), "dab_threshold": [0.2, 0.2, 0.4, 0.4]})
    assert confounding(rows) == "DAB threshold decides diagnosis"


def test_a_batch_decides_a_grade_if_it_separates_the_low_from_the_high():
    rows = pd.DataFrame({"case_id": range(6), "grade": [0, 1, 1, 2, 3, 3]})
    assert graded_confounding(rows.assign(batch=list("xxxyyy")), "grade") == "batch decides grade"
    assert graded_confounding(rows.assign(batch=list("xxyyxy")), "grade") == ""


def test_a_batch_decides_survival_if_it_holds_the_early_events():
    rows = pd.DataFrame({"case_id": range(6), "label": None, "time": range(6), "event": 1})
    assert outcome_confounding(rows.assign(batch=list("xxxyyy"))) == "batch decides survival"
    assert outcome_confounding(rows.assign(batch=list("xyxyxy"))) == ""


def test_typed_pixel_sizes_that_are_close_make_one_batch():
    sizes = pd.Series(["0.499", "0,503", "0.25", "unsure"])
    assert with_typed_sizes_grouped(sizes).tolist() == ["0.499–0.503 µm"] * 2 + ["0.25 µm", "unsure"]


@pytest.mark.parametrize(
    ("protein", "labels"),
    [
        ("tau", ["AT8", "at-8", "pTau", "p-Tau217", "PHF-1", "anti-tau (Dako)", "CP13 1:1000", "4R tau", "RD3"]),
        ("amyloid-β", ["4G8", "6E10", "Aβ", "Abeta42", "A-beta", "beta-amyloid", "amyloid-β (XY1)", "6F/3D", "Aß"]),
        (None, ["Iba1", "α-synuclein", "pTDP-43", "GFAP", "AT8 + Iba1", "AT8/4G8", "amyloid precursor protein", "Ab"]),
    ],
)
def test_antibodies_are_known_by_protein_or_clone(protein, labels):
    for label in labels:
        assert [name for name in ("tau", "amyloid-β") if is_antibody_against(name, label)] == [protein] * bool(protein)
