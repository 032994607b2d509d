"""A decision tree drawn as a flowchart that reads in black and white."""

import textwrap

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

SURE = 0.9  # a leaf of lower purity gets a dashed outline


def flowchart(nodes: pd.DataFrame, colours: dict[str, str], footer: str) -> Figure:
    """Draw a `node_table` from left to right, with every `yes` above its `no` and the leaves in the last column."""
    table, last = nodes.to_dict("records"), int(nodes["depth"].max())
    leaves: list[int] = []
    n_leaves = int((nodes["score"] == "").sum())
    figure, ax = plt.subplots(figsize=(max(5, 1.9 * (last + 1)), 0.62 * n_leaves + 0.7))

    def draw(at: int) -> float:
        node = table[at]
        if not node["score"]:
            leaves.append(at)
            colour = colours[node["diagnosis"]]
            name = textwrap.fill(node["diagnosis"], 22, max_lines=2, placeholder="…")
            label = f"{name}\n{node['cases']:,} case{'s' * (node['cases'] > 1)}"
            label += f", {np.floor(100 * node['purity'] + 1e-9):.0f} % pure"
            outline = "-" if node["purity"] >= SURE else "--"
            box = {"boxstyle": "round,pad=0.4", "fc": 0.8 + 0.2 * np.array(to_rgb(colour)), "ec": colour, "ls": outline}
            ax.text(last - 0.25, len(leaves), label, va="center", bbox=box | {"lw": 1.5})
            return len(leaves)
        x, heights = node["depth"], {answer: draw(node[answer]) for answer in ("yes", "no")}
        y = sum(heights.values()) / 2
        for answer, height in heights.items():
            ax.plot(
                [x, x + 0.47, x + 0.47, x + 1 if table[node[answer]]["score"] else last],
                [y, y, height, height],
                "k",
                lw=0.8,
            )
            ax.annotate(answer, (x + 0.45, height), ha="right", va="center", size=8, style="italic")
        question = textwrap.fill(node["question"][0].upper() + node["question"][1:], 19)
        ax.text(x, y, question, ha="center", va="center", size=8.5, bbox={"boxstyle": "square,pad=0.4", "fc": "white"})
        return y

    draw(0)
    ax.set(xlim=(-0.45, last + 0.6), ylim=(n_leaves + 0.5, 0.5))
    ax.set_axis_off()
    figure.supxlabel(textwrap.fill(footer, int(18 * figure.get_figwidth())), size=8)
    return figure
