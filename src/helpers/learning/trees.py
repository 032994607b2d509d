"""A fitted scikit-learn decision tree over tau scores, put into a pathologist's words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from helpers.vocabulary import TAU_GRADES

_IN_FULL = {
    "gp": "globus pallidus",
    "stn": "subthalamic nucleus",
    "sn": "substantia nigra",
    "rn": "red nucleus",
    "mbt": "midbrain tectum",
    "temp": "temporal",
    "nft": "tangles",
    "cb": "coiled bodies",
    "astro": "astrocytes",
}
_AT_LEAST = {1: "present", 2: "moderate or severe", 3: "severe"}


def in_words(score: str) -> str:
    """Return a score's name for reading: `stn_nft` is `subthalamic nucleus tangles`."""
    return " ".join(_IN_FULL.get(word, word) for word in score.split("_"))


def node_table(tree: DecisionTreeClassifier, scores: Sequence[str]) -> pd.DataFrame:
    """Return a row for each node of a tree fitted to whole grades with none missing. The root is row 0.

    A question asks whether `score` is `at_least` a grade, and `yes` and `no` are the next rows; a leaf has -1 there.
    `purity` is the share of the node's training `cases` that have its commonest `diagnosis`.
    """
    fitted = tree.tree_
    asks, grades = fitted.children_left >= 0, np.floor(fitted.threshold).astype(int) + 1
    names = [scores[at] if asking else "" for at, asking in zip(fitted.feature, asks, strict=True)]
    return pd.DataFrame(
        {
            "node": range(fitted.node_count),
            "depth": fitted.compute_node_depths() - 1,
            "score": names,
            "at_least": pd.Series(grades, dtype="Int64").where(asks),
            "question": [
                f"{in_words(name)} {_AT_LEAST[grade]}?" if name else ""
                for name, grade in zip(names, grades, strict=True)
            ],
            "yes": fitted.children_right,
            "no": fitted.children_left,
            "cases": fitted.n_node_samples,
            "diagnosis": tree.classes_[fitted.value[:, 0].argmax(axis=1)],
            "purity": fitted.value[:, 0].max(axis=1),
        }
    )


def paths(nodes: pd.DataFrame, filled: pd.DataFrame, scored: pd.DataFrame) -> pd.DataFrame:
    """Return each case's `leaf`, the `path` to it in words, and how many answers on it were `estimated`.

    `filled` holds the grades that the tree saw, and `scored` is False where one was missing and had to be estimated.
    """
    table, rows = nodes.to_dict("records"), []
    for grades, known in zip(filled.to_dict("records"), scored.to_dict("records"), strict=True):
        node, steps, estimated = table[0], [], 0
        while score := node["score"]:
            answer = "yes" if grades[score] >= node["at_least"] else "no"
            how = "" if known[score] else "not scored, estimated as "
            steps.append(f"{node['question']} {answer} ({how}{TAU_GRADES[int(grades[score])]})")
            node, estimated = table[node[answer]], estimated + (not known[score])
        rows.append({"leaf": node["node"], "path": " → ".join(steps), "estimated": estimated})
    return pd.DataFrame(rows, filled.index)
