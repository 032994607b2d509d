"""The batches that files fall into by how they were scanned, as labels that hold no text of a header."""

import pandas as pd

SIZE_WITHIN = 0.03  # pixel sizes within this share of each other are one; a scanner's own vary by less
QUALITY_WITHIN = 4  # points of JPEG quality


def size_labels(sizes_um: pd.Series) -> pd.Series:
    return _ranges(sizes_um, share=SIZE_WITHIN) + " µm"


def with_typed_sizes_grouped(labels: pd.Series) -> pd.Series:
    """A table may give each slide's own pixel size as a number. Group those as if they had come from the files."""
    sizes = pd.to_numeric(labels.dropna().astype(str).str.replace(",", "."), errors="coerce")
    grouped = size_labels(sizes).reindex(labels.index)
    return grouped.where(grouped.notna(), labels)


def device_labels(devices: pd.Series) -> pd.Series:
    """Number the scanners in the order of the table. Files that name none make one more."""
    numbers = {device: f"scanner {at}" for at, device in enumerate(devices[devices != ""].unique(), 1)}
    return devices.map(numbers | {"": "scanner not stated"})


def compression_labels(codecs: pd.Series, qualities: pd.Series) -> pd.Series:
    return codecs + (", quality " + _ranges(qualities, points=QUALITY_WITHIN)).reindex(codecs.index, fill_value="")


def _ranges(values: pd.Series, *, share: float = 0, points: float = 0) -> pd.Series:
    """Label each known value with the range of those that are close to it, such as `0.499–0.503`."""
    groups: list[list[float]] = []
    for value in sorted(values.dropna().unique()):
        if not groups or value > groups[-1][0] * (1 + share) + points:
            groups.append([])
        groups[-1].append(value)
    labels: dict[float, str] = {}
    for group in groups:
        low, high = f"{group[0]:.3g}", f"{group[-1]:.3g}"
        labels |= dict.fromkeys(group, low if low == high else f"{low}–{high}")
    return values.dropna().map(labels).astype(object)
