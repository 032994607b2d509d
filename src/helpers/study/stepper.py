"""A figure of several frames, which a reader steps through with a slider. `book/_static/depth.js` moves it."""

import io

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from helpers.study import html
from helpers.study.chapter import Chapter


def show_frames(
    run: Chapter, frames: dict[str, Figure], name: str, caption: str, *, label: str, data: pd.DataFrame
) -> None:
    """Show and close figures, given by their alt texts. The middle one shows first, and alone if there is no script."""
    images, middle = [], len(frames) // 2
    for at, (alt, figure) in enumerate(frames.items()):
        figure.savefig(content := io.BytesIO(), format="jpeg", dpi=110, pil_kwargs={"quality": 85})
        plt.close(figure)
        shown = f"display: {'block' if at == middle else 'none'}"
        images.append(html.tag("img", src=html.inline_image(content.getvalue(), "jpeg"), alt=alt, style=shown))
    slider = html.tag("input", type="range", min=0, max=len(frames) - 1, value=middle, style="width: 70%")
    block = html.tag("div", *images, html.tag("label", f"{label} ", slider), class_="pb-depth")
    run.embed(block, name, caption, data=data)
