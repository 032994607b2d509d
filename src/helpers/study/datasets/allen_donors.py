"""The 107 donors of the Allen Aging, Dementia and TBI study: stages, and stained area by region.

Only the columns named here are read, so no clinical diagnosis can become a feature.
"""

import pandas as pd

from helpers.study.sources import Fetch

COLUMNS = {
    "name": "case_id",
    "act_demented": "dementia",
    "braak": "Braak stage",
    "cerad": "CERAD score",
    "nia_reagan": "NIA-Reagan",
    "age": "age",
    "sex": "sex",
    "education_years": "education (years)",
    "apo_e4_allele": "APOE4 carrier",
    "num_tbi_w_loc": "head injuries",
}
REGIONS = {"HIP": "hippocampal", "TCx": "temporal", "PCx": "parietal", "FWM": "white-matter"}
IN_ALL_REGIONS = {"ihc_at8": "AT8", "ihc_a_beta": "amyloid"}
IN_TEMPORAL_LOBE = {
    "ihc_ptdp_43_ffpe": "pTDP-43",
    "ihc_a_syn": "synuclein",
    "ihc_iba1_ffpe": "Iba1",
    "ihc_gfap_ffpe": "GFAP",
}


def table(fetch: Fetch) -> pd.DataFrame:
    donors = pd.read_csv(fetch("allen_aging", "DonorInformation.csv"), index_col="donor_id")
    samples = pd.read_csv(fetch("allen_aging", "ProteinAndPathologyQuantifications.csv"), index_col="donor_id")
    rows = donors[list(COLUMNS)].rename(columns=COLUMNS)
    for code, region in REGIONS.items():
        stains = IN_ALL_REGIONS | (IN_TEMPORAL_LOBE if code in ("HIP", "TCx") else {})
        for column, stain in stains.items():
            rows[f"{region} {stain}"] = samples.loc[samples["structure_acronym"] == code, column]
    return rows
