"""Boxes and pictures that need mending, reporting or refusing."""

import io

import numpy as np
import pytest
from PIL import Image

from ssd7_ffam_tf.datasets import assembly, load_dataset
from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.images import load_image

CAT = ("cat", 10, 20, 50, 60)


def size(width, height):
    return f"<size><width>{width}</width><height>{height}</height></size>"


def encoded(image, format, **options):
    content = io.BytesIO()
    image.save(content, format, **options)
    return content.getvalue()


def test_every_mended_box_is_counted_with_its_line(make, voc, boxes_of):
    text = voc(
        CAT, ("cat", -3, 5, 102, 70), ("cat", 5, 5, 5, 9), CAT, ("cat", 200, 5, 300, 9), ("cat", 9, 8, 1, 2)
    )
    dataset = load_dataset(make({"a.xml": text, "a.jpg": None}))
    assert boxes_of(dataset) == {"a.jpg": [CAT, ("cat", 0, 5, 100, 70), ("cat", 1, 2, 9, 8)]}
    assert dataset.problems[:5] == (
        "boxes partly outside their picture, clipped (1): a.xml:3",
        "boxes with no area, dropped (1): a.xml:4",
        "duplicate boxes, merged (1): a.xml:5",
        "boxes wholly outside their picture, dropped (1): a.xml:6",
        "boxes with their corners the wrong way round, swapped (1): a.xml:7",
    )


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_drawn_on_unrotated_pixels_turn_with_the_picture(make, voc, orientation):
    pixels = np.zeros((80, 100, 3), np.uint8)
    pixels[10:30, 20:70] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = encoded(Image.fromarray(pixels), "JPEG", exif=exif, quality=95)
    root = make({"a.jpg": picture, "a.xml": voc(("cat", 20, 10, 70, 30), head=size(100, 80))})
    (sample,) = load_dataset(root).splits["train"]
    rows, columns = np.nonzero(load_image(sample.image_path)[..., 0] > 128)
    assert sample.size == (80, 100)
    assert sample.boxes.tolist() == [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]]

    make({"a.xml": voc(head=size(80, 100))})
    assert load_dataset(root).splits["train"][0].boxes.tolist() == [list(CAT[1:])]


@pytest.mark.parametrize(
    ("stated", "box", "word"),
    [((200, 160), ("cat", 5, 10, 25, 30), "scaled"), ((300, 80), CAT, "as they are")],
)
def test_a_picture_of_another_size_than_stated(make, voc, boxes_of, stated, box, word):
    dataset = load_dataset(make({"a.jpg": None, "a.xml": voc(head=size(*stated))}))
    assert boxes_of(dataset) == {"a.jpg": [box]}
    assert word in dataset.problems[0]
    assert f"a.jpg (100x80, not {stated[0]}x{stated[1]})" in dataset.problems[0]


def test_names_that_look_alike_and_leaks_are_reported(make, voc):
    root = make({"train/a.jpg": None, "val/b.jpg": None, "val/b.xml": voc(("car ", 1, 1, 9, 9))})
    make(
        {"train/a.xml": voc(("Car", 1, 1, 9, 9), ("car", 2, 2, 9, 9)), "test/c.xml": voc(("car", 1, 1, 9, 9))}
    )
    make({"test/c.jpg": (root / "train/a.jpg").read_bytes()})
    assert load_dataset(root).problems == (
        "pictures in both train and test (1): test/c.jpg (same as a.jpg)",
        "class names that look like one class, kept apart (1): 'Car' and 'car'",
    )


def test_labels_with_no_picture_are_reported(make, voc):
    dataset = load_dataset(make({"a.jpg": None, "a.xml": voc(), "b.xml": voc()}))
    assert dataset.problems[0] == "labels whose picture was not found, left out (1): b.xml"


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "WEBP"])
@pytest.mark.parametrize("kept", [0, 0.7])
def test_a_truncated_or_empty_picture_is_named(make, voc, format, kept):
    whole = encoded(Image.effect_noise((100, 80), 50).convert("RGB"), format)
    files = {"train/a.jpg": None, "val/b.jpg": whole[: int(len(whole) * kept)]}
    with pytest.raises(InputError, match=r"b\.jpg: .*(empty|damaged)"):
        load_dataset(make(files | {"train/a.xml": voc(), "val/b.xml": voc()}))


def test_data_after_a_jpeg_is_no_damage(make, voc, boxes_of):
    picture = encoded(Image.new("L", (100, 80)), "JPEG") + b"a phone's trailer"
    assert boxes_of(load_dataset(make({"a.jpg": picture, "a.xml": voc()}))) == {"a.jpg": [CAT]}


def test_a_picture_past_the_pixel_limit_is_refused_from_its_header(make, voc):
    with pytest.raises(InputError, match=r"a\.ppm: .*more than 256,000,000 pixels"):
        load_dataset(make({"a.ppm": b"P6 90000 90000 255 ", "a.xml": voc()}))


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_BOXES_A_PICTURE", "2 boxes"), ("MAX_CLASSES", "2 classes")]
)
def test_limits_on_boxes_and_classes(make, voc, monkeypatch, limit, message):
    monkeypatch.setattr(assembly, limit, 1)
    with pytest.raises(InputError, match=f"{message}; the limit is 1"):
        load_dataset(make({"a.jpg": None, "a.xml": voc(CAT, ("dog", 1, 1, 9, 9))}))


def test_a_label_file_past_the_limit_is_not_read(make, voc):
    root = make({"a.jpg": None, "a.xml": voc()})
    with (root / "a.xml").open("ab") as file:
        file.truncate(parsing.MAX_LABEL_FILE_BYTES + 1)  # sparse
    with pytest.raises(InputError, match="larger than the limit of 1,000 MB"):
        load_dataset(root)


def test_a_set_with_no_usable_box_says_why(make, voc):
    with pytest.raises(InputError, match=r"(?s)no usable boxes.*no area"):
        load_dataset(make({"a.jpg": None, "a.xml": voc(("cat", 5, 5, 5, 5))}))
