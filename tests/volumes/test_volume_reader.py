"""One volume in every format and layout that users bring."""

import h5py
import nibabel
import numpy as np
import pydicom
import pytest
import tifffile
import zarr
from PIL import Image
from skimage.transform import downscale_local_mean

from helpers.errors import VolumeError
from helpers.volumes import formats
from helpers.volumes.raw import NeedsColumn
from helpers.volumes.reader import Volume

ZYX = np.random.default_rng(0).integers(0, 60000, (12, 20, 24), np.uint16)
ZYXC = np.stack([ZYX, ZYX[::-1]], -1)
VOXEL = (50, 20, 30)


def tiff(array, **options):
    def write(folder):
        tifffile.imwrite(folder / "v.ome.tif" if options.get("ome") else folder / "v.TIF", array, **options)
        return next(folder.iterdir())

    return write


def page_by_page(folder):
    for plane in ZYX:
        tifffile.imwrite(folder / "v.tif", plane, append=True)
    return folder / "v.tif"


def slices(ending):
    def write(folder):
        for at, plane in enumerate(ZYX, 1):
            Image.fromarray(plane).save(folder / f"scan7_{at}{ending}")
        (folder / "notes.txt").write_text("")
        return folder

    return write


def ome_zarr(version):
    def write(folder):
        group = zarr.open_group(folder, mode="w", zarr_format=version)
        group.create_array("s0", data=ZYXC.transpose(3, 0, 1, 2)[None], chunks=(1, 1, 5, 8, 8))
        axes = [{"name": "t"}, {"name": "c"}, *({"name": name, "unit": "millimeter"} for name in "zyx")]
        scale = [{"type": "scale", "scale": [1, 1, 0.05, 0.02, 0.03]}]
        image = {"multiscales": [{"axes": axes, "datasets": [{"path": "s0", "coordinateTransformations": scale}]}]}
        group.attrs.update({"ome": image} if version == 3 else image)
        return folder

    return write


def nifti(folder):
    image = nibabel.Nifti1Image(ZYX.T, np.diag([30, 20, 50, 1]))
    image.header.set_xyzt_units("micron")
    nibabel.save(image, folder / "v.nii.gz")
    return folder / "v.nii.gz"


def hdf5(folder):
    with h5py.File(folder / "v.h5", "w") as file:
        file.create_dataset("scan/0", data=ZYX, chunks=(4, 8, 8)).attrs["element_size_um"] = VOXEL
        file["scan/1"] = ZYX[::2, ::2, ::2]
    return folder / "v.h5"


def dicom_file(path, pixels, **tags):
    image = pydicom.Dataset()
    image.SOPClassUID, image.SeriesInstanceUID, image.PixelSpacing = pydicom.uid.CTImageStorage, "1.2.3", [0.02, 0.03]
    image.set_pixel_data(pixels, "MONOCHROME2", 16)
    image.update(tags)
    image.save_as(path, enforce_file_format=True)
    return path


def dicom_series(folder):
    """Names and instance numbers are out of order, and each slice has its own offset."""
    for at, z in enumerate(np.random.default_rng(0).permutation(12).tolist()):
        tags = {"ImagePositionPatient": [0, 0, round(z * 0.05, 2)], "InstanceNumber": at, "RescaleIntercept": -z}
        dicom_file(folder / f"IM{at}", ZYX[z] + z, SliceThickness=1, **tags)
    return folder


OME = {"axes": "ZCYX", **{f"PhysicalSize{axis}": size for axis, size in zip("ZYX", VOXEL, strict=True)}}
IMAGEJ = {"imagej": True, "resolution": (1 / 30, 1 / 20), "metadata": {"axes": "ZYX", "spacing": 50, "unit": "um"}}
FORMATS = {
    "TIFF": (tiff(ZYX), ZYX, None),
    "big-endian TIFF": (tiff(ZYX, byteorder=">", metadata=None), ZYX, None),
    "tiled, compressed TIFF": (tiff(ZYX, tile=(16, 16), compression="zlib"), ZYX, None),
    "TIFF by pages": (page_by_page, ZYX, None),
    "ZYXC TIFF": (tiff(ZYXC), ZYXC, None),
    "CZYX TIFF": (tiff(ZYXC.transpose(3, 0, 1, 2)), ZYXC, None),
    "ImageJ": (tiff(ZYX, **IMAGEJ), ZYX, VOXEL),
    "ImageJ with depth called channels": (tiff(ZYX, imagej=True), ZYX, None),
    "OME-TIFF": (tiff(ZYXC.transpose(0, 3, 1, 2), ome=True, metadata=OME), ZYXC, VOXEL),
    "TIFF slices": (slices(".tif"), ZYX, None),
    "PNG slices": (slices(".png"), ZYX, None),
    "OME-Zarr 0.4": (ome_zarr(2), ZYXC, VOXEL),
    "OME-Zarr 0.5": (ome_zarr(3), ZYXC, VOXEL),
    "NIfTI": (nifti, ZYX, VOXEL),
    "HDF5": (hdf5, ZYX, VOXEL),
    "DICOM series": (dicom_series, ZYX, VOXEL),
    "DICOM frames": (lambda folder: dicom_file(folder / "v.dcm", ZYX, SpacingBetweenSlices=0.05), ZYX, VOXEL),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_voxels_and_their_size(tmp_path, name):
    write, expected, voxel = FORMATS[name]
    with Volume(write(tmp_path)) as volume:
        assert volume.shape == ZYX.shape
        assert volume.voxel_um == (voxel and pytest.approx(voxel))
        assert np.array_equal(volume.read((1, 3, 5), (10, 9, 99)), expected.reshape(12, 20, 24, -1)[1:11, 3:12, 5:])


@pytest.mark.parametrize("limit", [100, 2000])
def test_a_large_compressed_tiff_is_read_by_tile_or_page(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(formats, "WHOLE_PAGE_BYTES", limit)
    with Volume(tiff(ZYX, tile=(16, 16), compression="zlib")(tmp_path)) as volume:
        assert np.array_equal(volume.read((2, 3, 5), (1, 15, 15))[..., 0], ZYX[2:3, 3:18, 5:20])


def test_coarser_voxels_are_means_whatever_the_block(tmp_path):
    path, rng = tiff(ZYXC)(tmp_path), np.random.default_rng(1)
    with Volume(path, stored_um=(2, 1, 1), at_um=(4, 4, 1), channels=[2]) as volume:
        assert volume.read((0, 0, 0), volume.shape) == pytest.approx(downscale_local_mean(ZYXC[..., 1:], (2, 4, 1, 1)))
    for _ in range(30):
        with Volume(path, stored_um=(1, 1, 1), at_um=tuple(rng.uniform(0.6, 3, 3))) as volume:
            z, y, x = (int(rng.integers(side)) for side in volume.shape)
            whole = volume.read((0, 0, 0), volume.shape)
            assert whole.shape[:3] == volume.shape
            assert np.array_equal(volume.read((z, y, x), (2, 3, 4)), whole[z : z + 2, y : y + 3, x : x + 4])


def test_an_unclear_layout_is_refused_until_the_table_states_it(tmp_path):
    path = tiff(ZYXC[:5], photometric="minisblack")(tmp_path)
    with pytest.raises(NeedsColumn, match="5 × 20 × 24 × 2 .* axes column"):
        Volume(path)
    assert np.array_equal(Volume(path, axes="ZYXC").read((0, 0, 0), (5, 20, 24)), ZYXC[:5])


def test_hdf5_arrays_of_one_size_are_never_guessed_between(tmp_path):
    with h5py.File(tmp_path / "v.h5", "w") as file:
        file["raw"], file["mask"] = ZYXC[..., 0], ZYXC[..., 1]
    with pytest.raises(NeedsColumn, match="dataset column"):
        Volume(tmp_path / "v.h5")
    with Volume(tmp_path / "v.h5", dataset="/raw, mask") as volume:
        assert np.array_equal(volume.read((0, 0, 0), ZYX.shape), ZYXC)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:5000])
    return path


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (slices(".png")(folder) / "scan7_5.png").unlink(), "missing after number 4"),
        (lambda folder: Image.fromarray(ZYX[0]).save(slices(".png")(folder) / "scan8_1.png"), "not one series"),
        (lambda folder: Image.fromarray(ZYX[0, 1:]).save(slices(".png")(folder) / "scan7_13.png"), "differ in size"),
        (lambda folder: (dicom_series(folder) / "IM1").unlink(), "not evenly spaced"),
        (lambda folder: cut_short(tiff(ZYX)(folder)), "cut short|cannot be read"),
        (lambda folder: cut_short(tiff(ZYX, **IMAGEJ)(folder)), "cut short|cannot be read"),
        (lambda folder: cut_short(tiff(ZYX, compression="zlib")(folder)), "cut short|cannot be read"),
        (lambda folder: cut_short(tiff(ZYX, compression="zlib", metadata=None)(folder)), "cut short|cannot be read"),
        (lambda folder: cut_short(nifti(folder)), "cannot be read"),
        (lambda folder: None, "holds no"),
    ],
)
def test_a_damaged_volume_is_refused_with_its_cause_and_no_path(tmp_path, spoil, cause):
    with pytest.raises(VolumeError, match=cause) as error, Volume(spoil(tmp_path) or tmp_path) as volume:
        volume.read((0, 0, 0), volume.shape)
    assert tmp_path.name not in str(error.value)
