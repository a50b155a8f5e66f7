import contextlib
import json
import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.errors import InputError

CAT = ("cat", 10, 20, 50, 60)
YOLO_CAT = "0 0.3 0.5 0.4 0.5\n"
HEADER = "filename,class,xmin,ymin,xmax,ymax\n"
VOC_CAT = """<?xml version="1.0"?>
<annotation>
<object><name>cat</name>
<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>50</xmax><ymax>60</ymax></bndbox>
</object></annotation>
"""


def coco(*annotations, categories=({"id": 1, "name": "cat"},), image_id=1, name="a.jpg"):
    return {
        "images": [{"id": image_id, "file_name": name}],
        "categories": list(categories),
        "annotations": [
            {"image_id": image_id, "category_id": 1, "bbox": [10, 20, 40, 40], **a} for a in annotations
        ],
    }


def labelme(*shapes):
    return {"shapes": [{"label": "cat", **shape} for shape in shapes], "imagePath": "..\\pictures\\a.jpg"}


def cvat(shapes):
    return f'<annotations>\n<image name="a.jpg" width="100" height="80">\n{shapes}</image></annotations>'


CLEAN = {
    "voc": {"a.xml": VOC_CAT},
    "coco": {
        "labels.json": '{"images": [{"id": 1, "file_name": "a.jpg"}],\n'
        '"categories": [{"id": 1, "name": "cat"}],\n'
        '"annotations": [{"image_id": 1, "category_id": 1, "bbox": [10, 20, 40, 40]}]}\n'
    },
    "darknet": {"a.txt": "1" + YOLO_CAT[1:], "obj.names": "dog\ncat\n"},
    "ultralytics": {"a.txt": YOLO_CAT, "data.yaml": "names:\n  0: cat\n"},
    "yolo list": {"_annotations.txt": "a.jpg 10,20,50,60,0\n", "_classes.txt": "cat\n"},
    "labelme": {"a.json": '{"shapes":\n[{"label": "cat", "points": [[10, 20], [50, 60]]}]}\n'},
    "cvat": {"annotations.xml": cvat('<box label="cat" xtl="10" ytl="20" xbr="50" ybr="60"/>\n')},
    "csv": {"labels.csv": HEADER + "a.jpg,cat,10,20,50,60\n"},
}
SAVED_AS = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no last newline": lambda text: text.rstrip(),
    "all at once": lambda text: "\ufeff\r\n" + text.replace("\n", "  \r\n\r\n"),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("format", CLEAN)
def test_every_format_however_it_was_saved(make, boxes_of, format, saved_as):
    files = {name: SAVED_AS[saved_as](text) for name, text in CLEAN[format].items()}
    assert boxes_of(load_dataset(make({**files, "a.jpg": None}))) == {"a.jpg": [CAT]}


@pytest.mark.parametrize("format", sorted(CLEAN.keys() - {"voc", "cvat"}))
def test_utf16_text_is_named_as_the_cause(make, format):
    files = {name: text.encode("utf-16") for name, text in CLEAN[format].items()}
    with pytest.raises(InputError, match="save it as UTF-8"):
        load_dataset(make({**files, "a.jpg": None}))


def test_nwpu_row_with_spaces(make, boxes_of):
    root = make(
        {"ground truth/002.txt": "\ufeff( 12,30),(33, 69),3 \r\n\r\n", "positive image set/002.jpg": None}
    )
    assert boxes_of(load_dataset(root)) == {"002.jpg": [("storage tank", 12, 30, 33, 69)]}


def test_voc_decimals_parts_no_size_and_stale_names(make, boxes_of):
    text = """<annotation><filename>b.jpg</filename><path>C:\\old\\b.jpg</path>
      <size><width>0</width><height>0</height></size>
      <object><part><name>hand</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></part>
      <name>person</name><bndbox><xmax>45.7</xmax><xmin>2</xmin><ymin>3</ymin><ymax>70</ymax></bndbox></object>
    </annotation>"""
    dataset = load_dataset(make({"a.xml": text, "a.jpg": None, "b.jpg": None}))
    assert boxes_of(dataset) == {"a.jpg": [("person", 2, 3, 45.7, 70)]}
    assert dataset.splits["train"][0].difficult.tolist() == [False]
    assert "pictures with no labels, left out (1): b.jpg" in dataset.problems


def test_voc_filename_serves_when_no_picture_has_the_stem(make, voc, boxes_of):
    root = make({"label_1.xml": voc(head="<filename>a.jpg</filename>"), "a.jpg": None})
    assert boxes_of(load_dataset(root)) == {"a.jpg": [CAT]}


def test_labelme_web_xml(make, boxes_of):
    outline = "<polygon><pt><x>10</x><y>60</y></pt><pt><x>50</x><y>20</y></pt></polygon>"
    things = (f"<object><name>cat</name><deleted>{gone}</deleted>{outline}</object>" for gone in (0, 1))
    dataset = load_dataset(make({"a.xml": f"<annotation>{''.join(things)}</annotation>", "a.jpg": None}))
    assert boxes_of(dataset) == {"a.jpg": [CAT]}
    assert not any("duplicate" in problem for problem in dataset.problems)


@pytest.mark.parametrize(
    ("files", "difficult", "crowd"),
    [
        ({"a.xml": VOC_CAT.replace("<bndbox>", "<difficult>1</difficult><bndbox>")}, True, False),
        ({"a.json": coco({"iscrowd": 1})}, True, True),
        ({"a.json": coco({"iscrowd": "0"})}, False, False),
    ],
)
def test_difficult_and_crowd(make, files, difficult, crowd):
    (sample,) = load_dataset(make({**files, "a.jpg": None})).splits["train"]
    assert (sample.difficult.tolist(), sample.crowd.tolist()) == ([difficult], [crowd])


def test_coco_classes_are_matched_by_name(make, boxes_of):
    train = [{"id": 0, "name": "animals"}, {"id": 1, "name": "cat"}, {"id": 7, "name": "dog"}]
    valid = [{"id": "1", "name": "dog"}, {"id": "x", "name": "cat"}]
    root = make(
        {
            "train/_annotations.coco.json": coco({}, {"category_id": 7}, categories=train, image_id=0),
            "valid/_annotations.coco.json": coco({}, categories=valid, image_id="b", name="b.jpg"),
            "train/a.jpg": None,
            "valid/b.jpg": None,
        }
    )
    dataset = load_dataset(root)
    assert dataset.class_names == ("cat", "dog")
    assert boxes_of(dataset) == {"a.jpg": [CAT, ("dog", *CAT[1:])], "b.jpg": [("dog", *CAT[1:])]}


def test_coco_annotations_that_give_no_box_are_reported(make, boxes_of):
    polygon = {"bbox": [], "segmentation": [[10, 20, 50, 30, 20, 60]]}
    labels = coco(polygon, {"id": 8, "image_id": 5}, {"id": 9, "bbox": None})
    captions = {**labels, "annotations": [{"image_id": 1, "caption": "a cat"}]}
    dataset = load_dataset(make({"labels.json": labels, "captions.json": captions, "a.jpg": None}))
    assert boxes_of(dataset) == {"a.jpg": [CAT]}
    assert all(f"labels.json annotation {number}" in "".join(dataset.problems) for number in (8, 9))


@pytest.mark.parametrize(
    "row",
    [
        "0 0.1 0.5 0.3 0.25 0.5 0.5 0.3 0.75",
        "0,0.3,0.5,0.4,0.5",
        "0, 0.3, 0.5, 0.4, 0.5",
        "0 0,3 0,5 0,4 0,5",
        "0.0 0.3 0.5 0.4 0.5",
        "0\t3e-1\t.5\t0.4\t0.5",
        "0 0.3 0.5 0.4 0.5 0.87",
    ],
)
def test_yolo_rows(make, boxes_of, row):
    root = make({"a.txt": f"{row}\n1.0 0.5 0.5 1 1", "classes.txt": "cat\ndog", "a.jpg": None})
    assert boxes_of(load_dataset(root)) == {"a.jpg": [CAT, ("dog", 0, 0, 100, 80)]}


def test_yolo_keypoints_are_not_a_polygon(make, boxes_of):
    files = {
        "a.txt": "0 0.3 0.5 0.4 0.5 0.9 0.9",
        "data.yaml": "names: [cat]\nkpt_shape: [1, 2]",
        "a.jpg": None,
    }
    assert boxes_of(load_dataset(make(files))) == {"a.jpg": [CAT]}


def test_yolo_empty_or_missing_file_is_background(make, boxes_of):
    pictures = dict.fromkeys(("images/a.jpg", "images/b.jpg", "images/c.jpg", "logo.png"))
    dataset = load_dataset(make({"labels/a.txt": YOLO_CAT, "labels/b.txt": "", **pictures}))
    assert boxes_of(dataset) == {"a.jpg": [("0", *CAT[1:])], "b.jpg": [], "c.jpg": []}
    assert any("no class list" in problem for problem in dataset.problems)


def test_yaml_class_names_stay_text(make):
    root = make({"a.txt": YOLO_CAT, "data.yaml": "names: [no, 010, null, 1.50]", "a.jpg": None})
    assert load_dataset(root).class_names == ("no", "010", "null", "1.50")


def test_each_yolo_folder_has_its_own_class_list(make, boxes_of):
    files = {
        "x/classes.txt": "cat\ndog",
        "y/classes.txt": "dog\ncat",
        "x/a.txt": YOLO_CAT,
        "y/b.txt": YOLO_CAT,
    }
    found = boxes_of(load_dataset(make({**files, "x/a.jpg": None, "y/b.jpg": None})))
    assert found == {"a.jpg": [CAT], "b.jpg": [("dog", *CAT[1:])]}


@pytest.mark.parametrize(
    "shapes",
    [
        [{"shape_type": "polygon", "points": [[10, 40], [30, 20], [50, 60]]}],
        [{"shape_type": "circle", "points": [[30, 40], [42, 56]]}],
        [{"shape_type": "rectangle", "points": [[50, 20], [10, 60]]}],
        [{"shape_type": "rectangle", "points": [[50, 60], [10, 20]]}],
        [
            {"group_id": 1, "points": [[10, 20], [15, 20], [12, 30]]},
            {"group_id": 1, "points": [[50, 60], [40, 50]]},
        ],
    ],
)
def test_labelme_shapes(make, boxes_of, shapes):
    labels = labelme(*shapes, {"shape_type": "point", "points": [[5, 5]]})
    dataset = load_dataset(make({"labels/a.json": labels, "pictures/a.jpg": None}))
    assert boxes_of(dataset) == {"a.jpg": [CAT]}
    assert dataset.problems[0] == f"points and lines, left out (1): labels/a.json shape {len(shapes) + 1}"


@pytest.mark.parametrize(
    ("shape", "corners"),
    [
        ('polygon points="10,40;30,20;50,60"', (10, 20, 50, 60)),
        ('box xtl="20" ytl="30" xbr="60" ybr="50" rotation="90"', (30, 20, 50, 60)),
        ('box xtl="30" ytl="30" xbr="50" ybr="50" rotation="45"', (40 - math.sqrt(200),) * 2 + (54.142,) * 2),
        ('ellipse cx="40" cy="40" rx="20" ry="10" rotation="90"', (30, 20, 50, 60)),
        ('mask rle="0, 4" left="10" top="20" width="2" height="2"', (10, 20, 12, 22)),
    ],
)
def test_cvat_shapes(make, shape, corners):
    text = cvat(f'<tag label="day"/><{shape} label="cat"/>')
    (sample,) = load_dataset(make({"annotations.xml": text, "images/a.jpg": None})).splits["train"]
    assert sample.boxes.tolist() == [pytest.approx(corners, abs=0.01)]


def test_cvat_video_tracks(make, boxes_of):
    box = '<box frame="{}" outside="{}" xtl="10" ytl="20" xbr="50" ybr="60"/>'
    text = f'<annotations><track label="cat">{box.format(3, 0)}{box.format(4, 1)}</track></annotations>'
    root = make({"annotations.xml": text, "images/frame_000003.PNG": None, "images/frame_000004.PNG": None})
    assert boxes_of(load_dataset(root)) == {"frame_000003.PNG": [CAT], "frame_000004.PNG": []}


@pytest.mark.parametrize(
    "text",
    [
        "YMax,XMax,Label,YMin,XMin,File Name\n60,50,cat,20,10,a.jpg",
        "filename;class;xmin;ymin;xmax;ymax\na.jpg;cat;10,0;20;50,00;60",
        "My cats, 2024\n\n" + HEADER + "a.jpg,cat,10,20,50,60\n,,,,,\n",
        "image\tlabel\tx1\ty1\tx2\ty2\nC:\\photos\\a.jpg\tcat\t10\t20\t50\t60",
        ",filename,width,height,class,xmin,ymin,xmax,ymax\n0,a.jpg,100,80,cat,10,20,50,60",
        "filename,species,xmin,xmax,ymin,ymax\na.jpg,cat,10,50,20,60",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
        "cat,10,20,40,40,a.jpg,100,80",
        "image_id,class,x_center,y_center,width,height\na,cat,0.3,0.5,0.4,0.5",
        "a.jpg,10,20,50,60,cat",
        "TRAIN,gs://bucket/a.jpg,cat,0.1,0.25,,,0.5,0.75,,",
        HEADER + HEADER + '"a.jpg", "cat", 10, 20, 50, 60',
    ],
)
def test_csv_layouts(make, boxes_of, text):
    assert boxes_of(load_dataset(make({"labels.csv": text, "a.jpg": None}))) == {"a.jpg": [CAT]}


def test_class_names_stay_text(make):
    rows = "".join(f"a.jpg,{name},1,1,9,9\n" for name in ("<b>x</b>", "'=1+1", '"a""b*/"', "'tis"))
    root = make({"labels.csv": HEADER + rows, "a.jpg": None})
    assert set(load_dataset(root).class_names) == {"<b>x</b>", "=1+1", 'a"b*/', "'tis"}


def test_one_class_however_its_name_was_typed(make):
    names = ("caf\u00e9 cat", "cafe\u0301\u00a0cat ", "caf\u00e9  cat\0")
    rows = "".join(f"a.jpg,{name},1,1,9,{side}\n" for side, name in enumerate(names, 5))
    assert load_dataset(make({"x.csv": HEADER + rows, "a.jpg": None})).class_names == (names[0],)


JUNK = ["", "-", "1e999", "9" * 30, "null", "[]", "{}", '"', ",", "\n", "\0", "<", " ", ".", ":"]


@pytest.mark.parametrize("format", CLEAN)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_mangled_file_gives_sound_boxes_or_an_input_error(make, format, data):
    files = dict(CLEAN[format])
    name = data.draw(st.sampled_from(sorted(files)))
    start, length = data.draw(st.integers(0, len(files[name]))), data.draw(st.integers(0, 8))
    files[name] = files[name][:start] + data.draw(st.sampled_from(JUNK)) + files[name][start + length :]
    with contextlib.suppress(InputError):
        for sample in load_dataset(make({**files, "a.jpg": None})).splits["train"]:
            for x1, y1, x2, y2 in sample.boxes:
                assert 0 <= x1 < x2 <= 100
                assert 0 <= y1 < y2 <= 80


BOMB = '<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><annotation>&b;</annotation>'
NAMES = {"classes.txt": "cat\ndog"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": YOLO_CAT + "0 30 40 40 40", **NAMES}, r"a\.txt:2: 40 looks like pixels"),
        (
            {"a.txt": "\n2 0.5 0.5 0.1 0.1", **NAMES},
            r"a\.txt:2: class 2 is past the 2 names in .*classes\.txt",
        ),
        ({"a.txt": "0.5 0.5 0.5 0.1 0.1"}, r"a\.txt:1: class 0.5 is not a whole number"),
        ({"a.txt": YOLO_CAT + "0 0.5 0.5 0.1"}, r"a\.txt:2: expected .* got 4 fields"),
        ({"a.txt": YOLO_CAT + "0 0.5 nan 0.1 0.1"}, r"a\.txt:2: expected a number .* 'nan'"),
        ({"a.txt": YOLO_CAT, "data.yaml": "names: [cat\ntrain: x: y"}, r"data\.yaml:2: not valid YAML"),
        ({"a.txt": YOLO_CAT, "data.yaml": "names: [[cat]]"}, "`names` must be a list of class names"),
        ({"a.txt": "(1,2),(3,4),1\n(1,2),(3),1"}, r"a\.txt:2: expected \(x1,y1\)"),
        ({"a.txt": "(1,2),(3,4),11"}, r"a\.txt:1: class 11"),
        ({"a.xml": VOC_CAT.replace(">50<", ">fifty<")}, r"a\.xml:3: expected a number .* 'fifty'"),
        ({"a.xml": "\n" + VOC_CAT.replace("<name>cat</name>", "")}, r"a\.xml:4: an object has no class name"),
        ({"a.xml": VOC_CAT[:-20]}, r"a\.xml:5: not valid XML"),
        ({"a.xml": "", "b.xml": VOC_CAT, "b.jpg": None}, r"a\.xml:1: not valid XML"),
        ({"a.xml": BOMB}, r"a\.xml: XML entity declarations are not allowed"),
        ({"x.json": '{"images": [\n}'}, r"x\.json:2: not valid JSON"),
        ({"x.json": coco({"id": 4, "category_id": 3})}, "annotation 4 has category_id 3"),
        ({"x.json": coco({"bbox": [1, 2, 3]})}, "expected a bbox"),
        ({"x.json": {**coco({}), "images": [{"id": 1}]}}, "a record has no 'file_name'"),
        ({"x.json": {**coco({}), "annotations": [3]}}, "a field has the wrong form"),
        ({"x.csv": HEADER + "a.jpg,cat,1,2,3,4\na.jpg,cat,1,2,3"}, r"x\.csv:3: expected a number"),
        ({"x.csv": "filename,class,xmin,ymin,xmax\na.jpg,cat,1,2,3"}, r"x\.csv:1: expected a header"),
        ({"x.csv": "filename,a,b,xmin,ymin,xmax,ymax\na.jpg,c,d,1,2,3,4"}, "which of a, b holds the class"),
        ({"x.csv": HEADER + 'a.jpg,cat,1,2,"1,234",4'}, r"x\.csv:2: does the ',' in 1,234 mark decimals"),
        (
            {"x.csv": HEADER.replace(",", ";") + "a.jpg;cat;1,5;2;1.234;4"},
            r"the '\.' in 1\.234 mark decimals",
        ),
        ({"x.csv": HEADER}, "the CSV labels hold no usable boxes"),
        ({"x.json": "// mine\n" + json.dumps(coco({}))}, r"x\.json:1: not valid JSON"),
    ],
)
def test_faults_name_their_file_and_cause(make, files, message):
    with pytest.raises(InputError, match=message):
        load_dataset(make({**files, "a.jpg": None}))
