"""The names that tables, annotations and result files share."""

import re

REGIONS = ("tissue", "cortex", "white_matter")
REGION_CODES = {"cortex": 2, "white_matter": 3}  # in a region map
PLAQUE_KINDS = ("cored", "diffuse", "caa")
CERAD_LEVELS = ("none", "sparse", "moderate", "frequent")
REAGAN_LEVELS = ("no", "low", "intermediate", "high")
PAPER_DIAGNOSES = ("AD", "PSP", "CBD", "control", "AD+LBD", "AD+TDP", "AD+LBD+TDP")
TAU_GRADES = ("none", "mild", "moderate", "severe")
RANKERS = (
    "chi_square",
    "information_gain",
    "gain_ratio",
    "symmetrical_uncertainty",
    "least_loss",
    "relieff",
    "variable_analysis",
)
WEIGHT_SUFFIXES = (".safetensors", ".pth", ".pt", ".bin")
MIN_OUTLINED_CASES = 3  # to learn regions: one for each fold
MIN_TREE_CASES = 4  # of a diagnosis, for a decision tree: three to learn from and one to test

_SPELLINGS = {
    "cortex": r"(cerebral|neo)?cortex|ctx|(cortical)?(gr[ae]y(matter)?|gm)",
    "white_matter": r"(subcortical|deep)?(white(matter)?|wm)",
    "exclude": r"exclu(de|ded|sion)s?|ignored?|art[ei]facts?|(tissue)?folds?|tears?",
    "tissue": r"(whole|all)?tissue",
}


def region_named(name: str) -> str | None:
    """Return `cortex`, `white_matter`, `exclude` or `tissue` for a usual spelling such as `Grey matter 2`, or None."""
    letters = re.sub(r"[\W\d_]", "", name.casefold())
    return next((region for region, pattern in _SPELLINGS.items() if re.fullmatch(pattern, letters)), None)
