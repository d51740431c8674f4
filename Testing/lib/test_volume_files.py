"""Files as users have them give the same mask. SimpleITK and nibabel write them."""

import bz2
import gzip
import os

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from support.phantoms import draw, to_array, to_image, tube, write_mask, write_segmentation
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.tree import Tree
from TopoLabLib.io.images import stored
from TopoLabLib.io.images.volumes import (
    data_files,
    is_ct,
    is_segmentation,
    label_values,
    mask_from_array,
    read_grid,
    read_image,
    read_mask,
    read_segments,
    volume_bytes,
)
from TopoLabLib.volume import Grid, Mask

LPS_TO_RAS = np.diag([-1, -1, 1, 1])


@pytest.fixture(scope="module")
def mask():
    """A bent tube on an oblique, left-handed grid with three different spacings."""
    drawn = draw(Tree((tube([(0, 0, 0), (9, 3, 0), (12, 9, 5)], 1.5),)))
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", [20, -35, 110], degrees=True).as_matrix() * [0.4, 0.5, -0.7]
    matrix[:3, 3] = 12, -80, 133
    return Mask(Grid(drawn.grid.size, matrix), drawn.voxels)


def assert_same(found, mask):
    assert found.grid.size == mask.grid.size
    np.testing.assert_allclose(found.grid.index_to_lps, mask.grid.index_to_lps, atol=1e-3)
    np.testing.assert_array_equal(found.voxels, mask.voxels)


def nifti(mask, array=None, kind=nibabel.Nifti1Image, **options):
    return kind(
        (to_array(mask) if array is None else array).T, LPS_TO_RAS @ mask.grid.index_to_lps, **options
    )


@pytest.mark.parametrize(
    "extension", [".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd", ".hdr", ".img.gz"]
)
@pytest.mark.parametrize("compressed", [False, True])
def test_each_format_gives_the_same_mask_image_and_grid(mask, tmp_path, extension, compressed):
    path = tmp_path / f"mask{extension}"
    sitk.WriteImage(to_image(to_array(mask, 7, np.int16), mask.grid), path, compressed)
    assert_same(read_mask(path), mask)
    np.testing.assert_array_equal(read_image(path).values, to_array(mask, 7))
    np.testing.assert_allclose(read_grid(path).index_to_lps, mask.grid.index_to_lps, atol=1e-3)


@pytest.mark.parametrize("name", ["MASK.NII.GZ", "Müller v1.2 (final).Nrrd", "冠动脉.MHA", "Mask.Nii.Gz"])
def test_any_name_and_letter_case_is_read(mask, tmp_path, name):
    extension = ".nii.gz" if name.upper().endswith("GZ") else name[name.rindex(".") :].lower()
    assert_same(read_mask(write_mask(mask, tmp_path / f"plain{extension}").rename(tmp_path / name)), mask)


@pytest.mark.parametrize(
    ("value", "dtype"), [(255, "u1"), (0.9999, "f4"), (1.0001, "f8"), (40000, "u2"), (1, "i8")]
)
def test_any_single_value_needs_no_segment(mask, tmp_path, value, dtype):
    nifti(mask, to_array(mask, value, dtype), dtype=dtype).to_filename(tmp_path / "m.nii")
    assert_same(read_mask(tmp_path / "m.nii"), mask)
    assert_same(read_mask(tmp_path / "m.nii", [str(round(value))]), mask)


@pytest.mark.parametrize("background", [np.nan, 1e-7, -1e-7])
def test_a_background_that_is_not_quite_zero_is_background(mask, background):
    assert_same(mask_from_array(np.where(to_array(mask), 1.0, background), mask.grid), mask)


def scaled(mask):
    image = nifti(mask, to_array(mask, 1, float))
    image.set_data_dtype(np.int16)
    return image


def only_qform(mask):
    image = nifti(mask)
    image.set_qform(image.affine, 1)
    image.set_sform(None, 0)
    return image


def in_metres(mask):
    image = nibabel.Nifti1Image(to_array(mask).T, np.diag([-1e-3, -1e-3, 1e-3, 1]) @ mask.grid.index_to_lps)
    image.header.set_xyzt_units("meter")
    return image


def off_square(mask):
    matrix = LPS_TO_RAS @ mask.grid.index_to_lps
    matrix[0, 1] += 5e-4
    return nibabel.Nifti1Image(to_array(mask).T, matrix)


def with_extension(mask):
    image = nifti(mask)
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"made by a tool" * 50))
    return image


def version_two(mask):
    return nifti(mask, kind=nibabel.Nifti2Image)


def fourth_axis(mask):
    return nifti(mask, to_array(mask)[None])


def big_endian(mask):
    return nifti(mask, header=nibabel.Nifti1Header(endianness=">"))


@pytest.mark.parametrize(
    "make", [scaled, only_qform, in_metres, off_square, with_extension, version_two, fourth_axis, big_endian]
)
def test_each_way_to_write_a_nifti_gives_the_same_mask(mask, tmp_path, make):
    make(mask).to_filename(tmp_path / "m.nii.gz")
    assert_same(read_mask(tmp_path / "m.nii.gz"), mask)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("sform_code", [1, 2])
def test_the_voxel_size_comes_from_pixdim_where_the_sform_is_a_placeholder(mask, tmp_path, kind, sform_code):
    image = kind(to_array(mask).T, None)
    image.header.set_sform(np.eye(4), sform_code)
    image.header.set_zooms((0.4, 0.5, 0.7))
    image.to_filename(tmp_path / "m.nii")
    assert_same(
        read_mask(tmp_path / "m.nii"), Mask(Grid(mask.grid.size, np.diag([-0.4, -0.5, 0.7, 1])), mask.voxels)
    )


@pytest.mark.parametrize("name", ["m.nii", "m.Nii"])  # SimpleITK reads the one, and nibabel the other
@pytest.mark.parametrize("codes", [(1, 1), (1, 2), (2, 1), (2, 2), (0, 2), (1, 0), (1, 4)])
def test_with_two_orientations_an_export_lies_on_its_mask_or_the_mask_is_refused(mask, tmp_path, codes, name):
    image = nifti(mask)
    image.set_qform(nibabel.affines.from_matvec(np.eye(3), [30, 0, 0]) @ image.affine, codes[0])
    image.set_sform(LPS_TO_RAS @ mask.grid.index_to_lps, codes[1])
    source, export = tmp_path / "source.nii", tmp_path / "export.nii.gz"
    image.to_filename(source)
    (tmp_path / name).write_bytes(source.read_bytes())
    if codes[0] and codes[1] > 1:
        with pytest.raises(InputError, match="qform and its sform"):
            read_mask(tmp_path / name)
        return
    found = read_mask(tmp_path / name)
    export.write_bytes(volume_bytes(to_array(found), found.grid, ".nii.gz", tmp_path))
    np.testing.assert_allclose(nibabel.load(export).affine, nibabel.load(source).affine, atol=1e-3)
    np.testing.assert_allclose(sitk.ReadImage(export).GetOrigin(), sitk.ReadImage(source).GetOrigin())
    assert sorted(path.name for path in tmp_path.iterdir()) == [export.name, name, source.name]


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2"])
@pytest.mark.parametrize("largest", [12, 117])
def test_labels_that_nibabel_scaled_from_floats_are_labels(mask, tmp_path, dtype, largest):
    values = to_array(mask, 1, float)
    values[0, 0, 0] = largest
    nifti(mask, values, dtype=dtype).to_filename(tmp_path / "m.nii.gz")
    assert_same(read_mask(tmp_path / "m.nii.gz", ["1"]), mask)
    assert label_values(read_image(tmp_path / "m.nii.gz").values) == [1, largest]  # as Slicer loads it


@pytest.mark.parametrize(("name", "pack"), [("m.nii", gzip.compress), ("m.nii.gz", bytes)])
def test_a_nifti_is_packed_or_not_whatever_its_name_says(mask, tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(nifti(mask).to_bytes()))
    assert_same(read_mask(tmp_path / name), mask)


def test_a_name_in_an_old_encoding_does_not_end_the_process(mask, tmp_path):
    name = os.fsdecode(b"M\xfcller")
    assert_same(read_mask(write_mask(mask, tmp_path / "m.nii").rename(tmp_path / f"{name}.nii")), mask)
    assert volume_bytes(to_array(mask), mask.grid, ".nrrd", tmp_path / name).startswith(b"NRRD")
    with pytest.raises(InputError, match="unknown encoding"):
        read_mask(write_mask(mask, tmp_path / "m.nrrd").rename(tmp_path / f"{name}.nrrd"))


@pytest.mark.parametrize("extension", [".nrrd", ".mha"])
def test_a_fourth_axis_of_length_one_is_dropped(mask, tmp_path, extension):
    sitk.WriteImage(sitk.JoinSeries([to_image(to_array(mask), mask.grid)]), tmp_path / f"m{extension}")
    assert_same(read_mask(tmp_path / f"m{extension}"), mask)


@pytest.mark.parametrize("encoding", ["bzip2", "text", "hex"])
def test_a_nrrd_in_ras_with_windows_line_ends_is_read(mask, tmp_path, encoding):
    *axes, origin = (f"({x},{y},{z})" for x, y, z in (LPS_TO_RAS @ mask.grid.index_to_lps)[:3].T)
    header = (
        f"NRRD0004\n# a comment\ntype: uint16\ndimension: 3\nspace: RAS\n"
        f"sizes: {' '.join(map(str, mask.grid.size))}\n"
        f"space directions: {' '.join(axes)}\nendian: big\nencoding: {encoding}\nspace origin: {origin}\n\n"
    )
    values = to_array(mask, 3, ">u2")
    data = {
        "bzip2": bz2.compress(values.tobytes()),
        "text": " ".join(map(str, values.ravel())).encode(),
        "hex": values.tobytes().hex().encode(),
    }[encoding]
    (tmp_path / "m.nrrd").write_bytes(header.replace("\n", "\r\n").encode() + data)
    assert_same(read_mask(tmp_path / "m.nrrd", ["3"]), mask)


def test_the_file_asked_for_is_read_and_not_its_unpacked_neighbour(mask, tmp_path):
    write_mask(Mask(mask.grid, mask.voxels[:5]), tmp_path / "x.nii")
    assert_same(read_mask(write_mask(mask, tmp_path / "x.nii.gz")), mask)


def test_segments_are_chosen_by_value_or_all(mask):
    values = to_array(mask)
    values[0, 0, :3] = 2, 5, 5
    assert label_values(values) == [1, 2, 5]
    assert_same(mask_from_array(values, mask.grid, ["1"]), mask)
    assert len(mask_from_array(values, mask.grid, ["2", " 5"]).voxels) == 3
    assert len(mask_from_array(values, mask.grid, ["ALL"]).voxels) == len(mask.voxels) + 3
    with pytest.raises(InputError, match=r"values 1, 2, 5; .*--segment"):
        mask_from_array(values, mask.grid)
    with pytest.raises(InputError, match="no voxel of segment '3'; it holds the values 1, 2, 5"):
        mask_from_array(values, mask.grid, ["1", "3"])


@pytest.mark.parametrize("name", ["s.seg.nrrd", "s.nrrd"])
def test_segments_in_layers_are_chosen_by_name(mask, tmp_path, name):
    layers = np.stack([to_array(Mask(mask.grid, mask.voxels[:40])), to_array(mask)], axis=-1)
    layers[0, 0, 0, 1] = 2
    segments = [("Aorta", 0, 1), ("Artères: gauche", 1, 1), ("Vein", 1, 2)]
    path = write_segmentation(layers, mask.grid, segments, tmp_path / name)
    assert is_segmentation(path) and not is_ct(path)
    assert list(read_segments(path)) == ["Aorta", "Artères: gauche", "Vein"]
    assert_same(read_mask(path, ["ARTÈRES: gauche"]), mask)
    assert_same(read_mask(path, ["Aorta", "Artères: gauche"]), mask)
    assert read_mask(path, ["2"]).voxels.tolist() == [[0, 0, 0]]
    with pytest.raises(InputError, match="'Aorta', 'Artères: gauche', 'Vein'"):
        read_mask(path)
    with pytest.raises(InputError, match="share the value 1"):
        read_mask(path, ["1"])


@pytest.mark.parametrize("make", [nifti, fourth_axis])
def test_a_large_nifti_is_put_together_from_slabs(mask, tmp_path, monkeypatch, make):
    monkeypatch.setattr(stored, "SMALL_SLAB_BYTES", 3000)
    make(mask).to_filename(tmp_path / "m.nii.gz")
    assert len(stored.slabs(mask.grid, np.dtype("u1"), (tmp_path / "m.nii.gz").stat().st_size)) > 2
    assert_same(read_mask(tmp_path / "m.nii.gz"), mask)


def write_series(folder, values, series="1.2.3", skip=None):
    folder.mkdir(exist_ok=True)
    writer = sitk.ImageFileWriter()
    writer.KeepOriginalImageUIDOn()
    for k, plane in enumerate(values):
        image = sitk.GetImageFromArray(plane)
        image.SetSpacing((0.5, 0.5))
        tags = {
            "0008|0060": "CT",
            "0020|000e": series,
            "0020|0037": r"1\0\0\0\1\0",
            "0020|0032": rf"5\6\{2 * k}",
        }
        for tag, text in tags.items():
            image.SetMetaData(tag, text)
        writer.SetFileName(str(folder / f"{series}-{len(values) - k}.dcm"))
        if k != skip:
            writer.Execute(image)
    return folder


def test_a_dicom_series_is_read_in_the_order_of_its_positions(tmp_path):
    values = np.arange(-100, 140, dtype=np.int16).reshape(5, 6, 8)
    image = read_image(write_series(tmp_path, values))
    np.testing.assert_array_equal(image.values, values)
    np.testing.assert_allclose(read_grid(tmp_path).to_lps(np.array([2, 0, 4])), [6, 6, 8])


def test_a_dicom_series_that_lacks_a_slice_is_refused(tmp_path):
    with pytest.raises(InputError, match="unevenly spaced"):
        read_image(write_series(tmp_path, np.zeros((6, 4, 4), np.int16), skip=2))


def test_a_folder_without_dicom_is_refused_quietly(tmp_path, capfd):
    with pytest.raises(InputError, match="no DICOM series"):
        read_grid(tmp_path)
    assert capfd.readouterr().err == ""


NRRD_FIELDS = (
    "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 4 3 2\nspace: left-posterior-superior\n"
    "space directions: (1,0,0) (0,1,0) (0,0,1)\n"
)
METAIMAGE_FIELDS = "NDims = 3\nDimSize = 4 3 2\nElementType = MET_UCHAR\n"


@pytest.mark.parametrize("detached", [False, True])
@pytest.mark.parametrize(
    ("encoding", "pack"), [("raw", bytes), ("gzip", gzip.compress), ("bzip2", bz2.compress)]
)
def test_a_nrrd_may_skip_lines_and_bytes(tmp_path, encoding, pack, detached):
    header = f"{NRRD_FIELDS}encoding: {encoding}\nline skip: 2\nbyte skip: 3\n".encode()
    data = b"two lines\nof text\n" + pack(b"abc" + bytes(23) + b"\1")
    (tmp_path / "voxels").write_bytes(data)
    (tmp_path / "m.nrrd").write_bytes(header + (b"data file: voxels\n" if detached else b"\n" + data))
    assert read_mask(tmp_path / "m.nrrd").voxels.tolist() == [[3, 2, 1]]


@pytest.mark.parametrize(
    ("named", "files"),
    [
        ("75% LIST.bin", ["75% LIST.bin"]),
        ("LIST\na\nb", ["a", "b"]),
        ("s%02d.raw 3 4 1", ["s03.raw", "s04.raw"]),
    ],
)
@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("m.nhdr", f"{NRRD_FIELDS}encoding: raw\ndata file: "),
        ("m.mhd", f"{METAIMAGE_FIELDS}ElementDataFile = "),
    ],
    ids=["nhdr", "mhd"],
)
def test_the_data_files_of_a_header_are_listed_whatever_their_names(tmp_path, name, header, named, files):
    (tmp_path / name).write_text(f"{header}{named}\n")
    assert data_files(tmp_path / name) == [tmp_path / file for file in (name, *files)]
