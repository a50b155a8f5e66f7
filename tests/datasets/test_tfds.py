"""TensorFlow Datasets, with sets that are prepared here."""

import subprocess
import sys

import numpy as np
import pytest

from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.errors import InputError


@pytest.fixture
def tfds(tmp_path, monkeypatch):
    from ssd7_ffam_tf.datasets.tfds_builders import tfds

    monkeypatch.setattr(tfds.core.constants, "DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setattr(tfds.core.utils.gcs_utils, "_is_gcs_disabled", True)
    return tfds


def prepare_voc(tfds, monkeypatch, folder, year):
    """Runs TFDS's own VOC builder, on a folder in place of its download."""
    monkeypatch.setattr(
        tfds.download.DownloadManager,
        "download_and_extract",
        lambda self, urls: dict.fromkeys(urls, str(folder)),
    )
    tfds.builder(f"voc/{year}").download_and_prepare()


@pytest.mark.full
def test_voc_years_joined(tfds, monkeypatch, make, voc):
    flags = "<pose>Left</pose><truncated>0</truncated><difficult>{}</difficult><bndbox>"
    for year, name in (("2007", "cat"), ("2012", "dog")):
        for split in ("train", "val", "test"):
            text = voc((name, 10, 20, 50, 60), head="<size><width>100</width><height>80</height></size>")
            files = {
                f"Annotations/{split}.xml": text.replace("<bndbox>", flags.format(int(split == "test"))),
                f"JPEGImages/{split}.jpg": None,
                f"ImageSets/Main/{split}.txt": split,
            }
            root = make({f"VOCdevkit/VOC{year}/{path}": content for path, content in files.items()})
        prepare_voc(tfds, monkeypatch, root, year)

    dataset = load_dataset("tfds:voc/2007+voc/2012")
    assert (dataset.class_names, dataset.problems) == (("cat", "dog"), ())
    assert [len(split) for split in dataset.splits.values()] == [2, 2, 1]  # 2012's test has no labels
    for split, samples in dataset.splits.items():
        for sample in samples:
            np.testing.assert_allclose(sample.boxes, [[10, 20, 50, 60]])
            assert sample.difficult.tolist() == [split == "test"]
    original = root / "VOCdevkit/VOC2007/JPEGImages/test.jpg"
    assert dataset.splits["test"][0].image_path.read_bytes() == original.read_bytes()


@pytest.mark.full
def test_the_nwpu_builder(tfds, make, boxes_of):
    files = {f"positive image set/00{n}.jpg": None for n in (1, 2, 5)}
    root = make(files | {f"ground truth/00{n}.txt": f"(10,20),(50,60),{n}" for n in (1, 2, 5)})
    tfds.builder("nwpu_vhr10", source=root).download_and_prepare()
    (example,) = tfds.load("nwpu_vhr10", split="test").as_numpy_iterator()
    np.testing.assert_allclose(example["objects"]["bbox"], [[0.25, 0.1, 0.75, 0.5]])
    found = boxes_of(load_dataset("tfds:nwpu_vhr10"))
    assert list(found.values()) == [[(name, 10, 20, 50, 60)] for name in ("ship", "airplane", "tennis court")]


@pytest.mark.full
def test_a_set_with_one_box_and_one_class_a_picture(tfds, boxes_of):
    class OneBoxPets(tfds.core.GeneratorBasedBuilder):
        VERSION = tfds.core.Version("1.0.0")
        __module__ = "ssd7_ffam_tf.datasets.tfds_builders"  # TFDS imports a builder's module by name

        def _info(self):
            kinds = tfds.features
            features = {
                "photo": kinds.Image(),
                "head": kinds.BBoxFeature(),
                "kind": kinds.ClassLabel(names=["a", "b"]),
            }
            return tfds.core.DatasetInfo(builder=self, features=kinds.FeaturesDict(features))

        def _split_generators(self, dl_manager):
            return {"train": self._generate_examples()}

        def _generate_examples(self):
            head = tfds.features.BBox(0.25, 0.1, 0.75, 0.5)
            yield 0, {"photo": np.zeros((80, 100, 3), np.uint8), "head": head, "kind": "b"}

    assert list(boxes_of(load_dataset("tfds:one_box_pets")).values()) == [[("b", 10, 20, 50, 60)]]


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "message"), [("no_set_has_this_name", "no such set"), ("mnist", "with boxes")]
)
def test_sets_that_cannot_be_used(tfds, monkeypatch, name, message):
    monkeypatch.delattr(tfds.core.DatasetBuilder, "download_and_prepare")
    with pytest.raises(InputError, match=message):
        load_dataset(f"tfds:{name}")


def test_without_tensorflow_the_extra_is_named():
    code = (
        "import sys; sys.modules['tensorflow'] = None; from ssd7_ffam_tf import check_data, cli;"
        "cli.run(lambda: check_data.main(['--data', 'tfds:voc/2007']))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("error: this needs the train extra")
