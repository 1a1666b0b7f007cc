"""Every layout of images, written small in the form that its publishers give it."""

import base64
import functools
import gzip
import hashlib
import http.server
import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from study.config.spec import Spec
from study.errors import StudyError
from study.readers.images import decoding as image_decoding
from study.readers.images import downloads as image_sets
from study.readers.load import read_dataset
from tests.helpers.problems import bars
from tests.helpers.studies import save_classes, save_image

IMAGES, LABELS = bars(12, (16, 16, 1))
GREY = IMAGES[..., 0]


def read(data, test=None, **fields):
    notes = []
    dataset, _ = read_dataset(Spec.parse(fields), str(data), test and str(test), notes)
    return dataset, " ".join(notes)


def assert_holds(dataset, own, test=(), names="01"):
    """The data set has those of IMAGES, with their labels, and the test images last."""
    found = zip(dataset.images, dataset.rows["label"], dataset.rows["test"], strict=True)
    expected = [(IMAGES[i].tobytes(), names[LABELS[i]], i in test) for i in (*own, *test)]
    assert sorted((image.tobytes(), label, held) for image, label, held in found) == sorted(expected)
    assert dataset.rows["test"].is_monotonic_increasing


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.astype(np.uint8).tobytes()


def idx_files():
    return dict(zip(image_sets.IDX_FILES, map(idx, (GREY[:8], LABELS[:8], GREY[8:], LABELS[8:])), strict=True))


def test_class_folders_with_litter_damage_and_patients(tmp_path):
    for number, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        save_image(tmp_path / "set" / str(label) / f"p{number // 4}" / f"{number}.PNG", image)
    (tmp_path / "set/0/p0/cut.png").write_bytes((tmp_path / "set/0/p0/0.PNG").read_bytes()[:90])
    for name in ("0/p0/empty.jpg", "0/.DS_Store", "0/._1.png", "1/Thumbs.db", "1/notes.txt"):
        (tmp_path / "set" / name).touch()
    dataset, notes = read(tmp_path, group="subfolder")
    assert_holds(dataset, range(12))
    assert "Damaged images were left out: 2 ('0/p0/cut.png', '0/p0/empty.jpg')" in notes
    assert "left out: 1 ('1/notes.txt')" in notes
    assert dataset.rows.set_index("id").loc["1/p2/9.PNG", "group"] == "p2"
    assert dataset.features["r1c2"].tolist() == pytest.approx(dataset.images[:, :4, 4:8].mean((1, 2, 3)) / 127.5 - 1)


@pytest.mark.parametrize(
    "splits", [("train", "train", "test"), ("Training", "Training", "val"), ("train", "val", "test")]
)
def test_official_split_folders(tmp_path, splits):
    for part, split in enumerate(splits):
        save_classes(tmp_path / split, IMAGES[4 * part : 4 * part + 4], LABELS[:4], prefix=part)
    assert_holds(read(tmp_path)[0], range(8), range(8, 12))


def test_a_label_table_finds_its_files_and_names_those_that_are_missing(tmp_path):
    for number, image in enumerate(IMAGES):
        save_image(tmp_path / "scans" / f"s{number}.png", image)
    names = [f"s{n}.png" if n % 2 else f"scans\\s{n}.png" for n in range(12)]
    table = pd.DataFrame({"scan": [*names, "lost.png"], "y": [*LABELS, 0], "sex": "f", "who": np.arange(13) // 2})
    table.drop(range(8, 12)).to_csv(tmp_path / "labels_train.csv", index=False)
    table[8:12].to_csv(tmp_path / "labels_val.csv", index=False)
    fields = {"target": "y", "sensitive": "sex", "group": "who"}
    for given in ((tmp_path,), (tmp_path / "labels_train.csv", tmp_path / "labels_val.csv")):
        dataset, notes = read(*given, **fields)
        assert_holds(dataset, range(8), range(8, 12))
        assert "1 ('lost.png')" in notes
        assert (dataset.groups.tolist(), set(dataset.sensitive["sex"])) == ([0, 0, 1, 1, 2, 2, 3, 3], {"f"})
    table.assign(scan=[f"s{n}" for n in range(13)]).to_csv(tmp_path / "scans" / "stems.csv", index=False)
    assert_holds(read(tmp_path / "scans/stems.csv", target="y", images={"column": 1})[0], range(12))


@pytest.mark.parametrize(
    "measured", [{"area": np.arange(12) / 8}, {"age": np.arange(12) * 5 % 17, "bp": np.arange(12) * 7 % 19}]
)
def test_a_table_of_measurements_stays_a_table_though_it_names_images(tmp_path, measured):
    for number, image in enumerate(IMAGES):
        save_image(tmp_path / f"{number}.png", image)
    table = pd.DataFrame({"file": [f"{n}.png" for n in range(12)], **measured, "y": LABELS})
    table.to_csv(tmp_path / "t.csv", index=False)
    dataset, notes = read(tmp_path / "t.csv", target="y")
    assert (dataset.images, list(dataset.features)) == (None, list(measured))
    assert "set images.column=file" in notes


@pytest.mark.parametrize("packed", [False, True])
def test_idx_files(tmp_path, packed):
    for name, content in idx_files().items():
        (tmp_path / (name + ".gz" * packed)).write_bytes(gzip.compress(content) if packed else content)
    train, test = (tmp_path / (image_sets.IDX_FILES[place] + ".gz" * packed) for place in (0, 2))
    for given in ((tmp_path,), (train,), (train, test)):
        assert_holds(read(*given)[0], range(8), range(8, 12))
    test.write_bytes(test.read_bytes()[:-30])
    with pytest.raises(StudyError, match=r"t10k-images.* is damaged"):
        read(tmp_path)


@pytest.mark.parametrize(
    "arrays",
    [
        {"x_train": GREY[:8], "y_train": LABELS[:8], "x_test": GREY[8:], "y_test": LABELS[8:]},
        {
            **{"train_images": IMAGES[:4], "val_images": IMAGES[4:8], "test_images": IMAGES[8:]},
            **{f"{split}_labels": LABELS[:4, None] for split in ("train", "val", "test")},
        },
        {"X": np.moveaxis(IMAGES, 3, 1) / 255, "y": np.eye(2)[LABELS]},
        {"arr_0": GREY.reshape(12, -1).astype(np.int64), "arr_1": LABELS.astype(float)},
        {"images": GREY.astype(np.uint16) * 257, "labels": LABELS.astype(str)},
        {"images": np.repeat(IMAGES, 3, axis=3) / 127.5 - 1, "labels": LABELS},
    ],
)
def test_arrays_in_an_archive_or_side_by_side(tmp_path, arrays):
    np.savez(tmp_path / "set.npz", **arrays)
    (tmp_path / "loose").mkdir()
    for name, values in arrays.items():
        np.save(tmp_path / "loose" / name, values)
    for source in ("set.npz", "loose"):
        assert_holds(read(tmp_path / source)[0], *((range(12),) if len(arrays) == 2 else (range(8), range(8, 12))))


def quickdraw_file(count):
    """With its data at byte 80, as in the official files."""
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({count}, 784), }}".ljust(69) + "\n"
    return b"\x93NUMPY\x01\x00F\x00" + header.encode() + bars(count, (28, 28, 1), seed=count)[0].tobytes()


def test_quickdraw_bitmaps_give_as_many_of_each_class(tmp_path):
    for name, count in (("full_numpy_bitmap_The Eiffel Tower", 9), ("cat", 5), ("dog", 7)):
        (tmp_path / f"{name}.npy").write_bytes(quickdraw_file(count))
    dataset, notes = read(tmp_path)
    assert dataset.class_sizes == {"The Eiffel Tower": 5, "cat": 5, "dog": 5}
    np.testing.assert_array_equal(dataset.images[dataset.rows["label"] == "dog"], bars(7, (28, 28, 1), seed=7)[0][:5])
    assert "its first 5" in notes
    assert read(tmp_path, images={"classes": ["dog", "cat"]})[0].class_sizes == {"cat": 5, "dog": 5}


def test_utkface_with_its_odd_names_and_repeated_folders(tmp_path):
    names = [f"{20 + n}_{LABELS[n]}_{n % 5}_201701161745251{n:02d}.jpg.chip.jpg" for n in range(12)]
    names[0], names[1] = names[0].replace(".jpg.", " .jpg."), names[1].replace(".jpg.", "jpg.")
    bad = ["39_1_20170116174525125.jpg.chip.jpg", "53__0_20170116184028385.jpg", "61_3_20170109150557335.jpg.chip.jpg"]
    for folder in ("UTKFace", "crop_part1", "utkface_aligned_cropped/UTKFace"):
        for name, image in zip([*names, *bad], [*IMAGES, *IMAGES[:3]], strict=True):
            save_image(tmp_path / folder / name, image)
    for source in (tmp_path, tmp_path / "UTKFace"):
        dataset, notes = read(source, sensitive=["race", "age"])
        assert_holds(dataset, range(12), names=("male", "female"))
        assert dataset.sensitive.iloc[3].tolist() == ["Indian", 23]
        assert "left out: 3 ('39_1_" in notes
        assert ("30 files that repeat" in notes) == (source == tmp_path)


@pytest.mark.parametrize("copy", ["official", "repacked", "kaggle"])
def test_celeba(tmp_path, copy):
    names = [f"{n + 1:06d}.jpg" for n in range(12)]
    home = {"official": "Img/img_align_celeba", "repacked": "img_align_celeba"}.get(copy, "img_align_celeba/" * 2)
    for name, image in zip(names, IMAGES, strict=True):
        save_image(tmp_path / home / name, image)
    attributes = [f"{name} {2 * label - 1:2d}  1" for name, label in zip(names, LABELS, strict=True)]
    lists = {
        "Anno/list_attr_celeba": ["12"] * (copy == "official") + ["Male Young ", *attributes],
        "Eval/list_eval_partition": [f"{name} {n // 4}" for n, name in enumerate(names)],
        "Anno/identity_CelebA": [f"{name} {n // 2}" for n, name in enumerate(names)],
    }
    for name, lines in lists.items():
        path = tmp_path / f"{name if copy == 'official' else name[5:]}.txt"
        if copy == "kaggle":
            header = ["image_id " + lines.pop(0) if "attr" in name else "image_id value"]
            path, lines = path.with_suffix(".csv"), [",".join(line.split()) for line in header + lines]
        path.parent.mkdir(exist_ok=True)
        path.write_text("\r\n".join(lines))
    dataset, _ = read(tmp_path, sensitive="Young")
    assert_holds(dataset, range(8), range(8, 12), names=("no", "yes"))
    assert dataset.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_depth_transparency_palettes_and_orientation_keep_what_the_image_shows(tmp_path):
    save_classes(tmp_path, IMAGES, LABELS)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(GREY[0].astype(np.uint16) * 257).save(tmp_path / "0/deep.png")
    Image.fromarray(GREY[0].astype(np.float32) / 255).save(tmp_path / "0/float.tif")
    Image.fromarray(GREY[0]).convert("RGB").save(tmp_path / "0/colour.bmp")
    Image.fromarray(GREY[0]).convert("P").save(tmp_path / "0/palette.gif")
    Image.fromarray(np.rot90(GREY[0])).save(tmp_path / "0/turned.png", exif=exif)
    Image.fromarray(np.dstack([0 * GREY[0], 255 * (GREY[0] > 100).astype(np.uint8)])).save(tmp_path / "0/clear.png")
    dataset, _ = read(tmp_path)
    images = dict(zip(dataset.rows["id"], dataset.images, strict=True))
    for name in ("deep.png", "float.tif", "colour.bmp", "palette.gif", "turned.png"):
        np.testing.assert_array_equal(images[f"0/{name}"], IMAGES[0], name)
    np.testing.assert_array_equal(images["0/clear.png"], np.where(IMAGES[0] > 100, 0, 128))


def test_twelve_bit_images_get_a_note_and_a_remedy(tmp_path):
    np.savez(tmp_path / "set.npz", x=(GREY * (4095 / 255)).round().astype(np.uint16), y=LABELS)
    assert "images.white" in read(tmp_path / "set.npz")[1]
    assert_holds(read(tmp_path / "set.npz", images={"white": 4095})[0], range(12))


def test_size_follows_the_commonest_image_and_the_models(tmp_path, monkeypatch):
    monkeypatch.setattr(image_decoding, "MAX_BYTES_IN_MEMORY", 0)
    save_classes(tmp_path, *bars(4, (96, 128, 3)))
    save_image(tmp_path / "0/small.png", np.full((10, 10, 1), 77, np.uint8))
    dataset, notes = read(tmp_path)
    assert dataset.images.shape == (5, 48, 64, 3)
    assert (dataset.images[dataset.rows["id"] == "0/small.png"] == 77).all()
    assert "scaled from 2 sizes to 64 × 48" in notes
    assert read(tmp_path, model=["panvae", "gmlvq"])[0].images.shape[1:] == (24, 32, 3)
    assert read(tmp_path, images={"size": 100, "channels": 1})[0].images.shape[1:] == (100, 100, 1)


def test_a_sample_keeps_proportions_rare_classes_and_every_test_image(tmp_path):
    labels = np.repeat([0, 1, 2], [600, 300, 7])
    np.savez(tmp_path / "set.npz", x_train=bars(907)[0], y_train=labels, x_test=bars(150)[0], y_test=labels[:150])
    first, notes = read(tmp_path / "set.npz", images={"sample": 97})
    assert (first.class_sizes, len(first.rows)) == ({"0": 60, "1": 30, "2": 7}, 247)
    assert "a sample of 97 of the 907 images" in notes
    assert first.difference(pickle.loads(pickle.dumps(read(tmp_path / "set.npz", images={"sample": 97})[0]))) is None
    assert first.difference(read(tmp_path / "set.npz", images={"sample": 97}, seed=1)[0]) == "images"


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": GREY}, "needs one array of images and one of labels"),
        ({"x": GREY, "y": LABELS[:5]}, "12 images need one label each"),
        ({"x": np.ones((12, 13)), "y": LABELS}, "Give a table as CSV"),
        ({"x": GREY - 500.0, "y": LABELS}, "have values from -500"),
        ({"x": np.array([[1], [2, 3]], object), "y": LABELS}, "Python objects"),
        ({"x": 0 * GREY, "y": LABELS}, "all the images are the same"),
        ({"x": GREY, "y": 0 * LABELS}, "a single class"),
        ({"x": GREY, "y": LABELS, "x_test": GREY, "y_test": LABELS + 1}, "'2' is not among the study's classes"),
    ],
)
def test_bad_arrays_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "set.npz", **arrays)
    with pytest.raises(StudyError, match=message):
        read(tmp_path / "set.npz")


def test_folders_without_images_or_classes_are_refused(tmp_path):
    with pytest.raises(StudyError, match="holds no images"):
        read(tmp_path)
    save_image(tmp_path / "a.png", IMAGES[0])
    with pytest.raises(StudyError, match="one subfolder a class"):
        read(tmp_path)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The files of a local stand-in for the publishers, which is the only address that the sets then know."""
    files = {f"/{name}.gz": gzip.compress(content) for name, content in idx_files().items()}
    files |= {"/cat.npy": quickdraw_file(5), "/hot%20dog.npy": quickdraw_file(6)}
    sums = {name: base64.b64encode(hashlib.md5(content).digest()).decode() for name, content in files.items()}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in files else 503)
            self.send_header("x-goog-hash", f"md5={sums.get(self.path)}")
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as local:
        address = f"http://127.0.0.1:{local.server_port}/"
        digests = tuple(hashlib.sha256(content).hexdigest() for content in idx_files().values())
        monkeypatch.setattr(image_sets, "IDX_SETS", {"mnist": image_sets.IdxSet(address, digests, tuple("abcdefghij"))})
        monkeypatch.setattr(image_sets, "QUICKDRAW_ADDRESS", address)
        monkeypatch.setattr(image_sets, "SYSTEM_FOLDER", tmp_path / "system")
        monkeypatch.setenv("PROTOSTUDY_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=functools.partial(local.serve_forever, 0.01)).start()
        yield files
        local.shutdown()


def test_a_named_set_is_downloaded_once_or_found_on_the_system(server, tmp_path):
    for _ in range(2):
        assert_holds(read("mnist")[0], range(8), range(8, 12), names="ab")
        assert read("quickdraw", images={"classes": ["cat", "hot dog"]})[0].class_sizes == {"cat": 5, "hot dog": 5}
        server.clear()
    (tmp_path / "cache").rename(tmp_path / "system")
    assert_holds(read("mnist")[0], range(8), range(8, 12), names="ab")
    (tmp_path / "system/mnist/t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(1 - LABELS[8:])))
    with pytest.raises(StudyError, match="is not mnist's file"):
        read("mnist")


def test_a_failed_download_keeps_nothing_and_says_what_to_put_where(server, tmp_path):
    server["/train-images-idx3-ubyte.gz"] = gzip.compress(b"other")
    server["/cat.npy"] = server["/cat.npy"][:-1]
    for name in ("mnist", "quickdraw"):
        with pytest.raises(StudyError, match="checksum is wrong"):
            read(name, images={"classes": ["cat"]})
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    server.clear()
    with pytest.raises(StudyError, match=rf"t10k-labels-idx1-ubyte.* in {tmp_path}/cache/mnist, or give"):
        read("mnist")


def test_all_arrays_of_a_study_share_one_range(tmp_path):
    over = GREY / 255
    over[8, 0, 0], over[1, 0, 0] = 1.02, -0.001
    np.savez(tmp_path / "a.npz", x_train=over[:8], y_train=LABELS[:8], x_test=over[8:], y_test=LABELS[8:])
    np.testing.assert_array_equal(read(tmp_path / "a.npz")[0].images[:, 1:], IMAGES[:, 1:])
    bright = np.maximum(GREY[8:], 128)  # alone, these would pass for values from 0 to 1
    np.savez(tmp_path / "b.npz", x=GREY / 127.5 - 1, y=LABELS, x_test=bright / 127.5 - 1, y_test=LABELS[8:])
    np.testing.assert_array_equal(read(tmp_path / "b.npz")[0].images[12:, ..., 0], bright)
    np.savez(tmp_path / "c.npz", x=GREY / 255, y=LABELS, x_test=GREY * 1.0, y_test=LABELS)
    with pytest.raises(StudyError, match="unlike the study's from 0 to 1"):
        read(tmp_path / "c.npz")


def test_standardised_arrays_need_both_levels(tmp_path):
    np.savez(tmp_path / "set.npz", x=GREY / 51 - 2, y=LABELS)
    for images in ({}, {"white": 3}):
        with pytest.raises(StudyError, match=r"Set images\.black and images\.white"):
            read(tmp_path / "set.npz", images=images)
    assert_holds(read(tmp_path / "set.npz", images={"black": -2, "white": 3})[0], range(12))
    assert "6% of the pixels lay beyond" in read(tmp_path / "set.npz", images={"black": -2, "white": 0})[1]


@pytest.mark.parametrize("form", ["{split}ing_set/{label}", "seg_{split}/seg_{split}/{label}", "{label}/{split}"])
def test_splits_under_other_names_are_never_the_classes(tmp_path, form):
    for n, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        save_image(tmp_path / form.format(split="train" if n < 8 else "test", label=label) / f"{n}.png", image)
    assert_holds(read(tmp_path)[0], range(8), range(8, 12))


@pytest.mark.parametrize("names", [("train", "bus"), ("NA", "null"), ("1.0", "1")])
def test_a_folder_s_name_is_its_class_whatever_it_says(tmp_path, names):
    save_classes(tmp_path, IMAGES, np.array(names)[LABELS])
    save_image(tmp_path / "runs/a/pictures/recommended.png", IMAGES[0])
    (tmp_path / "runs/a/.study.lock").touch()
    (tmp_path / names[0] / "00.png").rename(tmp_path / names[0] / "caf\udce9.png")
    assert_holds(read(tmp_path)[0], range(12), names=names)


def test_a_named_target_comes_from_the_table_and_the_images_from_the_column_that_is_left(tmp_path):
    save_classes(tmp_path, IMAGES, ["part1"] * 6 + ["part2"] * 6)
    names = [f"{n:02d}.png" for n in range(12)]
    pd.DataFrame({"mask": names[::-1], "image": names, "label": LABELS}).to_csv(tmp_path / "t.csv", index=False)
    for source in (tmp_path, tmp_path / "t.csv"):
        assert_holds(read(source, target="label", drop="mask")[0], range(12))
        with pytest.raises(StudyError, match="names images in 'mask', 'image'"):
            read(source, target="label")
    assert "To take them from 't.csv'" in read(tmp_path)[1]
    with pytest.raises(StudyError, match="Did you mean 'label'"):
        read(tmp_path, target="lable", drop="mask")


def test_splits_that_number_their_files_alike_are_kept_apart(tmp_path):
    for split, rows in (("train", slice(8)), ("test", slice(8, 12))):
        save_classes(tmp_path, IMAGES[rows], [split] * len(IMAGES[rows]))
        table = pd.DataFrame({"file": [f"{n:02d}.png" for n in range(len(IMAGES[rows]))], "y": LABELS[rows]})
        table.to_csv(tmp_path / f"{split}.csv", index=False)
    assert_holds(read(tmp_path, target="y")[0], range(8), range(8, 12))
    rooted = read(tmp_path / "train.csv", tmp_path / "test.csv", target="y", images={"root": tmp_path / "train"})
    assert_holds(rooted[0], range(8), range(8, 12))


def test_files_given_as_the_test_leave_the_study(tmp_path):
    for part, split in enumerate(("train", "val", "test")):
        save_classes(tmp_path / split, IMAGES[4 * part : 4 * part + 4], LABELS[:4])
    dataset, notes = read(tmp_path, tmp_path / "val")
    assert_holds(dataset, range(4), range(4, 8))
    assert "4 files are test images" in notes


def test_patients_folders_and_further_frames_get_a_note(tmp_path):
    save_classes(tmp_path, IMAGES, [f"{label}/p{n // 6}" for n, label in enumerate(LABELS)])
    Image.fromarray(GREY[0]).save(tmp_path / "0/p0/z.tif", save_all=True, append_images=[Image.fromarray(GREY[1])])
    notes = read(tmp_path)[1]
    assert "without --group subfolder" in notes
    assert "first frame was read of 1 files that have several: '0/p0/z.tif'" in notes
