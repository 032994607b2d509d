import pandas as pd
import pytest

from helpers.confounding import confounding
from helpers.vocabulary import is_antibody_against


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
    ],
)
def test_a_batch_decides_if_it_separates_two_of_the_groups(diagnoses, batches, decides):
    rows = pd.DataFrame({"case_id": range(len(batches)), "diagnosis": list(diagnoses), "scan_device": list(batches)})
    assert confounding(rows) == ("scanner decides diagnosis" if decides else "")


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
