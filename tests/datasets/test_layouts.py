"""Finding the labels, their pictures and the set's own splits."""

import pytest

from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.errors import InputError

CAT = ("cat", 10, 20, 50, 60)
ROW = "0 0.3 0.5 0.4 0.5\n"
ABC = (["a"], ["b"], ["c"])
HEADER = "filename,class,xmin,ymin,xmax,ymax\n"


def yolo(pattern, folders=("train", "valid", "test")):
    files = {}
    for folder, stem in zip(folders, "abc", strict=True):
        files[pattern.format(split=folder, kind="images") + f"/{stem}.jpg"] = None
        files[pattern.format(split=folder, kind="labels") + f"/{stem}.txt"] = ROW
    return files


def table(*stems):
    return HEADER + "".join(f"{stem}.jpg,cat,10,20,50,60\n" for stem in stems)


XYZ = yolo("{split}/{kind}", "xyz")
FLAT = yolo("{kind}")
LAYOUTS = {
    "roboflow": {
        **yolo("{split}/{kind}"),
        "data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: ['cat']",
    },
    "paths alone tell the splits": {
        **XYZ,
        "data.yaml": "train: ../x/images\nvalid: y/images\ntest: [z/images]\nnames: {0: cat}",
    },
    "stale absolute paths": {
        **XYZ,
        "pets.yml": "path: /content/pets\ntrain: C:\\pets\\x\\images\n"
        "val: /content/pets/y\ntest: z\nnames: [cat]",
    },
    "yaml says valid, folder says val": {
        **yolo("{kind}/{split}", ("train", "val", "test")),
        "data.yaml": "train: images/train\nval: valid/images\nnames: [cat]",
    },
    "list files": {
        **FLAT,
        "data.yaml": "train: 1.txt\nval: lists/2.txt\ntest: 3.txt\nnames: [cat]",
        "1.txt": "./images/a.jpg",
        "lists/2.txt": "\ufeff/home/ann/images/b.jpg \r\n\r\n",
        "3.txt": "images\\c.jpg",
    },
    "darknet": {
        **FLAT,
        "obj.data": "classes = 1\ntrain = data/1.txt\nvalid = data/2.txt\n"
        "test = 3.txt\nnames = data/my.names",
        "my.names": "cat",
        "another.names": "dog",
        "1.txt": "data/images/a.jpg",
        "2.txt": "data/images/b.jpg",
        "3.txt": "data/images/c.jpg",
    },
    "roboflow darknet": {
        **yolo("{split}"),
        **{f"{s}/_darknet.labels": "cat" for s in ("train", "valid", "test")},
    },
    "roboflow csv": {
        **dict.fromkeys(("train/a.jpg", "valid/b.jpg", "test/c.jpg")),
        **{
            f"{s}/_annotations.csv": table(stem)
            for s, stem in zip(("train", "valid", "test"), "abc", strict=True)
        },
    },
    "a table a split, and one of all": {
        **dict.fromkeys(("img/a.jpg", "img/b.jpg", "img/c.jpg")),
        "all.csv": table(*"abc"),
        "train_labels.csv": table("a"),
        "val2017.csv": table("b"),
        "TestSet.csv": table("c"),
    },
    "a split column": {
        **dict.fromkeys(("a.jpg", "b.jpg", "c.jpg")),
        "x.csv": "split,"
        + HEADER
        + "".join(f"{s}.jpg,cat,10,20,50,60\n" for s in ("train,a", "Valid,b", "TEST,c")),
    },
    "cvat project": {
        **dict.fromkeys(("images/Train/a.jpg", "images/Validation/b.jpg", "images/Test/c.jpg")),
        "annotations.xml": "<annotations>"
        + "".join(
            f'<image name="{stem}.jpg" subset="{subset}">'
            '<box label="cat" xtl="10" ytl="20" xbr="50" ybr="60"/></image>'
            for stem, subset in zip("abc", ("Train", "Validation", "Test"), strict=True)
        )
        + "</annotations>",
    },
}


@pytest.mark.parametrize("above", ["", "my test/export v2/"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_own_splits_are_kept(make, stems_of, boxes_of, layout, above):
    dataset = load_dataset(make({above + name: content for name, content in LAYOUTS[layout].items()}))
    assert stems_of(dataset) == ABC
    assert boxes_of(dataset) == {"a.jpg": [CAT], "b.jpg": [CAT], "c.jpg": [CAT]}


def test_voc_image_sets(make, voc, stems_of):
    files = {f"JPEGImages/{stem}.jpg": None for stem in "abcd"} | {
        f"Annotations/{s}.xml": voc() for s in "abcd"
    }
    lists = {"trainval": "a\nb", "val": "b", "test": "c\ngone", "train_val": "a -1\nc 1"}
    files |= {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}
    files |= {"ImageSets/Segmentation/val.txt": "a", "SegmentationClass/a.png": None}
    dataset = load_dataset(make(files))
    assert stems_of(dataset) == ABC
    assert dataset.splits["train"][0].image_path.suffix == ".jpg"
    assert dataset.problems == (
        "listed pictures that were not found (1): ImageSets/Main/test.txt:2",
        "labelled pictures that no split lists, left out (1): JPEGImages/d.jpg",
    )


def test_xml_takes_its_splits_from_the_tables_beside_it(make, voc, stems_of):
    files = {f"images/{stem}.jpg": None for stem in "abc"} | {f"annotations/{s}.xml": voc() for s in "abc"}
    files |= {"data/train_labels.csv": table(*"ab"), "data/test_labels.csv": table("c")}
    dataset = load_dataset(make(files))
    train, val, test = stems_of(dataset)
    assert (sorted(train + val), len(val), test) == (["a", "b"], 1, ["c"])
    assert (dataset.format, dataset.own_splits) == ("Pascal VOC", ("train", "test"))


def test_originals_beside_their_copies_in_split_folders_do_not_leak(make, voc, stems_of):
    root = make({f"{stem}.jpg": None for stem in "abc"} | {f"{stem}.xml": voc() for stem in "abc"})
    for folder, stem in zip(("train", "val", "test"), "abc", strict=True):
        make({f"{folder}/{path.name}": path.read_bytes() for path in root.glob(f"{stem}.*")})
    assert stems_of(load_dataset(root)) == ABC


def test_the_same_stem_in_each_split(make, voc):
    files = {f"images/{split}/1.jpg": None for split in ("train", "val")}
    files |= {f"labels/{split}/1.xml": voc((split, 1, 1, 9, 9)) for split in ("train", "val", "test")}
    dataset = load_dataset(make(files))
    for split in ("train", "val"):
        (sample,) = dataset.splits[split]
        assert sample.image_path.parent.name == dataset.class_names[sample.class_ids[0]] == split
    assert not dataset.splits["test"]


@pytest.mark.parametrize("pattern", ["clip{n}/{kind}/1", "{kind}/clip{n}/1"])
def test_many_folders_with_the_same_file_names(make, voc, pattern):
    files = {pattern.format(n=n, kind="images") + ".jpg": None for n in range(12)}
    files |= {pattern.format(n=n, kind="xml") + ".xml": voc((f"clip{n}", 1, 1, 9, 9)) for n in range(12)}
    dataset = load_dataset(make(files))
    samples = dataset.splits["train"] + dataset.splits["val"]
    assert len(samples) == 12
    assert all(dataset.class_names[sample.class_ids[0]] in sample.image_path.parts for sample in samples)


def test_a_row_whose_picture_is_missing_does_not_take_a_namesake(make, boxes_of):
    rows = "x/1.jpg,cat,10,20,50,60\ny/1.jpg,dog,1,1,9,9\ny/1.jpg,dog,2,2,9,9\n"
    dataset = load_dataset(make({"labels.csv": HEADER + rows, "x/1.jpg": None}))
    assert boxes_of(dataset) == {"1.jpg": [CAT]}
    assert "left out" in dataset.problems[0]


def test_val_that_is_train_is_held_out_instead(make, stems_of):
    train, val, _ = stems_of(
        load_dataset(make({**FLAT, "data.yaml": "train: images\nval: images\nnames: [cat]"}))
    )
    assert sorted(train + val) == ["a", "b", "c"]
    assert val


def test_a_picture_named_test_is_not_a_list(make, boxes_of):
    dataset = load_dataset(make({"test.jpg": None, "test.txt": ROW, "classes.txt": "cat"}))
    assert boxes_of(dataset) == {"test.jpg": [CAT]}
    assert not any("listed" in problem for problem in dataset.problems)


def test_litter_is_ignored_and_any_name_works(make, voc, boxes_of):
    stems = ["a b", "caf\u00e9", "猫", "v1.2.final"]
    files = {f"{stem}.JPG": None for stem in stems} | {f"{stem}.xml": voc() for stem in stems}
    files["cafe\u0301.xml"] = files.pop("caf\u00e9.xml")  # as macOS spells it
    files |= dict.fromkeys(
        (".DS_Store", "Thumbs.db", "._a b.JPG", "._a b.xml", "__MACOSX/a b.xml"), b"\0\5\26\7"
    )
    dataset = load_dataset(make(files))
    assert boxes_of(dataset) == {f"{stem}.JPG": [CAT] for stem in stems}
    assert dataset.problems == ()


def test_label_studio_notes_are_not_coco(make):
    files = {
        **FLAT,
        "classes.txt": "cat",
        "notes.json": {"categories": [{"id": 0, "name": "cat"}], "info": {}},
    }
    assert load_dataset(make(files)).problems == ()


def test_a_stray_file_does_not_decide_the_format(make, voc):
    dataset = load_dataset(
        make({**FLAT, "images/d.jpg": None, "labels/d.xml": voc(), "log.csv": "epoch,loss\n1,2"})
    )
    assert dataset.format == "YOLO"
    assert "Pascal VOC files, not used beside the YOLO labels (1): labels/d.xml" in dataset.problems
    assert "pictures with no labels, left out (1): images/d.jpg" in dataset.problems


@pytest.mark.parametrize("source", ["data.yaml", "x", "x/labels"])
def test_a_part_of_a_set_finds_its_class_names(make, source):
    assert load_dataset(make(LAYOUTS["paths alone tell the splits"]) / source).class_names == ("cat",)


def test_a_yaml_that_lies_apart_from_its_set(make, stems_of):
    files = yolo("sets/pets/{kind}/{split}", "xyz")
    files["configs/pets.yaml"] = (
        "path: ../sets/pets\ntrain: images/x\nval: images/y\ntest: images/z\nnames: [cat]"
    )
    assert stems_of(load_dataset(make(files) / "configs/pets.yaml")) == ABC


def test_pictures_that_lie_apart(make, boxes_of):
    root = make({"here/labels/x.csv": table("a"), "there/a.jpg": None, "other/b.jpg": None})
    with pytest.raises(InputError, match="no pictures; pass their folder as --images"):
        load_dataset(root / "here/labels")
    with pytest.raises(InputError, match="none of the pictures"):
        load_dataset(root / "here/labels", root / "other")
    assert boxes_of(load_dataset(root / "here/labels/x.csv", root / "there")) == {"a.jpg": [CAT]}


def test_two_pictures_that_fit_alike_are_not_guessed_between(make, voc):
    root = make({"labels/a.xml": voc(), "day/a.jpg": None, "night/a.jpg": None})
    with pytest.raises(InputError, match=r"fit both .*day.* and .*night.*--images"):
        load_dataset(root)


def test_nwpu_split_and_negative_pictures(make):
    numbers = ("001", "002", "005")
    files = {f"{kind} image set/{n}.jpg": None for kind in ("positive", "negative") for n in numbers}
    dataset = load_dataset(make(files | {f"ground truth/{n}.txt": "(1,2),(30,40),1" for n in numbers}))
    found = {
        split: [(s.image_path.parent.name[:3], s.image_path.stem, len(s.boxes)) for s in samples]
        for split, samples in dataset.splits.items()
    }
    assert found == {
        "train": [("neg", "002", 0), ("pos", "002", 1)],
        "val": [("neg", "001", 0), ("pos", "001", 1)],
        "test": [("pos", "005", 1)],
    }


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("nowhere", "no such folder or file"),
        ("", "no labels found"),
        ("notes.txt", "no labels found"),
        ("set.tar.gz", "only zip archives"),
    ],
)
def test_sources_with_no_labels(make, source, message):
    with pytest.raises(InputError, match=message):
        load_dataset(make({"a.jpg": None, "notes.txt": "hello", "set.tar.gz": b"x"}) / source)
