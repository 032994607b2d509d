"""A DICOM series, as one file for each slice or one file of many frames."""

from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.misc import is_dicom
from pydicom.pixels import pixel_array

from helpers.errors import VolumeError
from helpers.volumes.raw import RawVolume, stacked, voxel_size


def dicom_series(files: list[Path]) -> RawVolume:
    """Slices are put in the order of their positions, whatever their files are called."""
    headers = {file: pydicom.dcmread(file, stop_before_pixels=True) for file in files if is_dicom(file)}
    headers = {file: header for file, header in headers.items() if "Rows" in header}
    if not headers:
        raise VolumeError("it holds no TIFF, PNG, JPEG or DICOM slices. Give the folder that they lie in.")
    if len({header.get("SeriesInstanceUID") for header in headers.values()}) > 1:
        raise VolumeError("its folder holds several DICOM series. Keep one in each folder.")
    first = next(iter(headers.values()))
    measures = first
    for groups in first.get("SharedFunctionalGroupsSequence", []):
        measures = groups.get("PixelMeasuresSequence", [first])[0]
    step_mm = measures.get("SpacingBetweenSlices") or measures.get("SliceThickness")
    if len(headers) == 1:
        frames = [_frame(*next(iter(headers.items())), at) for at in range(int(first.get("NumberOfFrames") or 1))]
    else:
        placed = all("ImagePositionPatient" in header for header in headers.values())
        place = {file: _depth_mm(header) if placed else int(header.InstanceNumber) for file, header in headers.items()}
        steps = np.diff(sorted(place.values()))
        if steps.max() >= 1.5 * steps.min():
            raise VolumeError("its DICOM slices are not evenly spaced, so one is missing or repeated. Export it again.")
        step_mm = steps.mean() if placed else step_mm
        frames = [_frame(file, headers[file], 0) for file in sorted(headers, key=place.__getitem__)]
    return stacked(frames, "Z", voxel_size([step_mm, *measures.get("PixelSpacing", (0, 0))], ["mm"] * 3))


def _depth_mm(header: Any) -> float:
    across, down = np.reshape(header.get("ImageOrientationPatient", (1, 0, 0, 0, 1, 0)), (2, 3))
    return float(np.cross(across, down) @ np.array(header.ImagePositionPatient, float))


def _frame(file: Path, header: Any, index: int) -> RawVolume:
    slope, intercept = float(header.get("RescaleSlope", 1)), float(header.get("RescaleIntercept", 0))
    shape = (header.Rows, header.Columns, header.SamplesPerPixel)

    def read(where: tuple[slice, ...]) -> np.ndarray:
        return pixel_array(file, index=index).reshape(shape)[where].astype(np.float32) * slope + intercept

    return RawVolume(shape, np.dtype(np.float32), read, "YXC")
