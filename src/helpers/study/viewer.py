"""The pan-and-zoom viewer on a page: which slides it shows, their files, and the element that viewer.js fills."""

import json
from collections.abc import Iterable, Mapping
from urllib.parse import quote

import pandas as pd

from helpers.slides.views import MIN_BUDGET_MB, View
from helpers.study import html
from helpers.study.chapter import Chapter


def slides_to_view(run: Chapter, wanted: Iterable[str], otherwise: Iterable[str], budget_mb: float) -> list[str]:
    """Return the `wanted` slides that the chapter still has, or else the others, and say what is left out."""
    if budget_mb < MIN_BUDGET_MB:
        run.say(f"The viewer is left out, because viewer_mb is under {MIN_BUDGET_MB}.")
        return []
    asked, present = list(dict.fromkeys(wanted)), set(run.table["slide_id"])
    if absent := [name for name in asked if name not in present]:
        run.say(f"Not in the viewer, for being excluded or not among this page's slides: {', '.join(absent)}.")
    return [name for name in asked if name in present] or list(otherwise)


def show_views(run: Chapter, views: Mapping[str, View], caption: str, *, name: str = "viewer") -> None:
    """Show a viewer with a menu of slides. Where scripts do not run, as in JupyterLab, it is a small picture."""
    diagnoses = run.table.set_index("slide_id")["diagnosis"].dropna()
    slides, parts, n_bytes = [], [], 0
    for number, (slide_id, view) in enumerate(views.items(), 1):
        folder = run.folder / name / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        for file, content in view.files.items():
            (folder / file).write_bytes(content)
        title = f"{slide_id} ({diagnoses[slide_id]})" if slide_id in diagnoses else slide_id
        slides.append({"title": title, "folder": quote(run.url(folder)), **view.layout})
        n_bytes += view.n_bytes
        for at, image in enumerate(view.layout["images"][at] for at in (0, *view.layout["closeUps"])):
            edges = (image["left"], image["top"], image["width"] * image["mpp"], image["height"] * image["mpp"])
            parts.append((slide_id, f"close-up {at}" if at else "whole slide", *edges, image["mpp"]))
    if not slides:
        return
    data = pd.DataFrame(parts, columns=["slide_id", "part", "left_um", "top_um", "width_um", "height_um", "mpp"])
    sizes = {
        whole: " to ".join(dict.fromkeys(f"{mpp:.2g}" for mpp in (rows.min(), rows.max())))
        for whole, rows in data["mpp"].groupby(data["part"] == "whole slide")
    }
    detail = f", and the numbered close-ups at {sizes[False]}" if False in sizes else ""
    caption += f" Whole slides are kept at {sizes[True]} µm per pixel{detail}, in {n_bytes / 1e6:.1f} MB."
    still = html.tag("img", src=f"{slides[0]['folder']}/0-0-0-0.jpg", alt=f"Overview of slide {slides[0]['title']}")
    layouts = json.dumps(slides, separators=(",", ":"))
    run.embed(html.tag("div", still, class_="pb-viewer", data_slides=layouts), name, caption, data=data)
