import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from helpers.learning.trees import decision_paths, node_table


@pytest.mark.parametrize("grades", [(0, 1, 2, 3), (0, 2), (1, 3), (0, 3)])
def test_following_the_words_reaches_the_trees_own_leaf(grades):
    rng = np.random.default_rng(0)
    trained, new = (pd.DataFrame(rng.choice(some, (200, 3)), columns=list("abc")) for some in (grades, range(4)))
    tree = DecisionTreeClassifier(max_depth=4, random_state=0).fit(trained, rng.choice(["PSP", "CBD", "Pick"], 200))
    nodes = node_table(tree, list("abc"))
    leaves = decision_paths(nodes, new, new.notna())["leaf"]
    assert leaves.tolist() == tree.apply(new).tolist()
    assert nodes["diagnosis"][leaves].tolist() == tree.predict(new).tolist()


def test_a_leaf_has_its_count_and_purity_and_a_path_owns_up_to_an_estimate():
    scores = pd.DataFrame({"gp_nft": [0, 1, 1, 1, 2, 3]})
    tree = DecisionTreeClassifier(max_depth=1).fit(scores, ["CBD", "CBD", "CBD", "PSP", "PSP", "PSP"])
    nodes = node_table(tree, ["gp_nft"])
    assert nodes.loc[1:, ["diagnosis", "cases", "purity"]].to_numpy().tolist() == [["CBD", 4, 0.75], ["PSP", 2, 1]]
    assert decision_paths(nodes, scores, scores < 3).loc[5].tolist() == [
        2,
        "globus pallidus tangles moderate or severe? yes (not scored, estimated as severe)",
        1,
    ]
