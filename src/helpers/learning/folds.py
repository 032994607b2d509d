"""Cross-validation folds in which the case, not the slide, is the unit."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def case_folds(cases: ArrayLike, labels: ArrayLike | None, *, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Return a fold number for each row, the same for all rows of a case.

    Cases are shuffled within their label and dealt out in turn, so labels and fold sizes are as even as they
    can be. Neither the order of the rows nor the number of rows in a case changes its fold. A missing label is a
    stratum of its own. With fewer cases than folds, the last folds are empty.
    """
    rows = pd.DataFrame({"case": np.asarray(cases), "label": "" if labels is None else np.asarray(labels)})
    label_of = rows.groupby("case")["label"].first().fillna("").astype(str)
    dealt = label_of.sample(frac=1, random_state=rng).sort_values(kind="stable").index
    return dealt.get_indexer(pd.Index(rows["case"])) % n_folds
