"""AT8-stained area in parietal cortex and white matter, from the Allen Aging, Dementia and TBI study."""

import pandas as pd

from helpers.study.sources import Fetch

STRUCTURES = {"PCx": "cortex", "FWM": "white_matter"}


def table(fetch: Fetch) -> pd.DataFrame:
    samples = pd.read_csv(fetch("allen_aging", "ProteinAndPathologyQuantifications.csv"))
    donors = pd.read_csv(fetch("allen_aging", "DonorInformation.csv"))
    rows = samples[samples["structure_acronym"].isin(STRUCTURES)].dropna(subset="ihc_at8").merge(donors, on="donor_id")
    return pd.DataFrame(
        {
            "slide_id": rows["name"],
            "region": rows["structure_acronym"].map(STRUCTURES),
            "burden": rows["ihc_at8"],
            # Every AD case of Vega et al. was Braak V or VI, so the same stages make the AD group here.
            "diagnosis": rows["braak"].ge(5).map({True: "AD", False: "Braak 0–IV"}),
            "brain_region": "parietal",
            "antibody": "AT8",
        }
    )
