"""Which analyses a cohort allows, and what would unlock the rest."""

import pandas as pd

from helpers.confounding import confounding_warning
from helpers.study.claims import MIN_CASES
from helpers.study.kinds import KINDS
from helpers.study.strata import Stratum
from helpers.vocabulary import MIN_OUTLINED_CASES, MIN_TREE_CASES, PLAQUE_KINDS


def advice(stratum: Stratum) -> list[str]:
    """Return the lines that `check` prints about a stratum."""
    if stratum.rows is None:
        return []
    lines = [
        f"not yet: {analysis}. To unlock it, {needs}." if needs else f"ready: {analysis}"
        for analysis, needs in analyses(stratum).items()
    ]
    if stratum.other_stain:
        protein = KINDS[stratum.cohort.spec.kind].protein
        lines.append(
            f"note: {stratum.other_stain}, so no claim is tested and no plaque detector runs. "
            f"If it is against {protein}, write it as '{protein} ({stratum.antibody})'."
        )
    if "diagnosis" in stratum.rows and (warning := confounding_warning(stratum.rows)):
        lines.append(f"note: {warning}")
    return lines


def analyses(stratum: Stratum) -> dict[str, str]:
    """Return each analysis that suits the cohort's kind, with what it still needs: nothing, if it can run."""
    assert stratum.rows is not None
    rows, cohort, kind = stratum.rows, stratum.cohort, stratum.cohort.spec.kind
    if kind == "amyloid_slides" and stratum.other_stain:
        return {"quality control": ""}
    if kind == "volumes":
        from helpers.study.volume_check import volume_needs

        return volume_needs(rows)
    if kind == "tau_scores":
        return {"clustering the cases": "", "the decision tree": _groups(rows, "diagnosis", MIN_TREE_CASES)}
    if kind == "donors":
        ranking = _groups(rows, "dementia")
        adding = "name some columns under 'non_standard:' in the manifest" * (not rows.attrs["non_standard"])
        return {"ranking features and classifying": ranking, "adding non-standard features": ranking or adding}
    if kind == "feature_counts":
        return {"recomputing the rankers' scores": ""}
    needs: dict[str, str] = {}
    if kind == "amyloid_tiles":
        labelled = rows.loc[rows["split"] != "test", "case_id"].nunique()
        return {
            "testing the plaque detector": "set split to test for some cases" * bool(rows["split"].eq("train").all()),
            "fine-tuning it": "label three cases whose split is train or blank" * (labelled < 3),
        }
    if kind.endswith("_slides"):
        both = rows["slide_id"].map(lambda name: {"cortex", "white_matter"} <= cohort.outlined.get(name, set()))
        short = MIN_OUTLINED_CASES - rows.loc[both, "case_id"].nunique()
        to_outline = min(short, int((~both).sum()))
        needs["quality control and measurements over all tissue"] = ""
        needs["cortex and white matter on every slide"] = (
            f"outline both on {to_outline} more slide{'s' * (to_outline > 1)}, one a case, "
            "and name the files in the regions column"
        ) * (to_outline > 0)
    if kind == "tau_burdens":
        has_both = {"cortex", "white_matter"} <= set(rows["region"])
        needs["cortex against white matter"] = "add cortex and white_matter rows for each slide" * (not has_both)
    needs["comparing diagnoses"] = _groups(rows, "diagnosis")
    if kind == "tau_slides":
        needs["classifying slides"] = _groups(rows, "diagnosis", least=3)
    if kind.startswith("amyloid"):
        needs |= {
            f"{plaque} scores against CERAD-like grades": _groups(rows, f"cerad_{plaque}") for plaque in PLAQUE_KINDS
        }
        needs["scores against NIA-Reagan likelihood"] = _groups(rows, "reagan")
    return needs


def _groups(rows: pd.DataFrame, column: str, least: int = MIN_CASES) -> str:
    sizes = rows.groupby(column)["case_id"].nunique().nlargest(2)
    if len(sizes) < 2:
        return f"fill in the {column} column, with at least two different values"
    short = int((least - sizes).clip(lower=0).sum())
    return f"add {short} more case{'s' * (short > 1)}, so that two {column} groups have {least} each" * (short > 0)
