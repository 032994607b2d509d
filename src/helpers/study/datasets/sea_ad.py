"""The 84 SEA-AD donors: stages, vascular disease, and stained area in the middle temporal gyrus.

Only the columns named here are read, so no clinical diagnosis or cognitive score can become a feature.
"""

import pandas as pd

from helpers.study.sources import Fetch

COLUMNS = {
    "Donor ID": "case_id",
    "Cognitive Status": "dementia",
    "Braak": "Braak stage",
    "Thal": "Thal phase",
    "CERAD score": "CERAD score",
    "Overall AD neuropathological Change": "ADNC",
    "Overall CAA Score": "CAA",
    "Total Microinfarcts (not observed grossly)": "microinfarcts",
    "Atherosclerosis": "atherosclerosis",
    "Arteriolosclerosis": "arteriolosclerosis",
    "percent AT8 positive area_Grey matter": "AT8 area (%)",
    "percent 6e10 positive area_Grey matter": "amyloid area (%)",
    "LATE": "LATE stage",
    "Highest Lewy Body Disease": "Lewy stage",
    "percent pTDP43 positive area_Grey matter": "pTDP-43 area (%)",
    "percent aSyn positive area_Grey matter": "synuclein area (%)",
    "percent Iba1 positive area_Grey matter": "Iba1 area (%)",
    "percent GFAP positive area_Grey matter": "GFAP area (%)",
    "percent NeuN positive area_Grey matter": "NeuN area (%)",
    "Age at Death": "age",
    "Sex": "sex",
    "Fresh Brain Weight": "brain weight",
    "Years of education": "education (years)",
    "APOE Genotype": "APOE4 alleles",
}
# By the first word of the type: none, confined to one site, limbic, neocortical.
LEWY_STAGES = {"Not": 0, "Olfactory": 1, "Amygdala": 1, "Brainstem": 1, "Limbic": 2, "Neocortical": 3}


def table(fetch: Fetch) -> pd.DataFrame:
    donors = pd.read_excel(fetch("sea_ad", "sea-ad_cohort_donor_metadata_020624.xlsx"), na_values="Unclassifiable")
    stains = pd.read_csv(fetch("sea_ad", "sea-ad_all_mtg_quant_neuropath_bydonorid_081122.csv"))
    rows = donors.merge(stains, on="Donor ID", validate="one_to_one")[list(COLUMNS)].rename(columns=COLUMNS)
    rows["Lewy stage"] = rows["Lewy stage"].str.extract(r"(\w+)", expand=False).map(LEWY_STAGES)
    rows["APOE4 alleles"] = rows["APOE4 alleles"].str.count("4")
    return rows
