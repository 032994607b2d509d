"""One real DAB-stained scanner file. It is not brain."""

import pandas as pd

from helpers.study.sources import Fetch


def table(fetch: Fetch) -> pd.DataFrame:
    return pd.DataFrame({"slide_id": ["1065626"], "path": [fetch("slides", "1065626.svs")]})
