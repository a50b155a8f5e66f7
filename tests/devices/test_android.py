"""The Android app, built without Gradle by the tools of setup_android.sh.

All of it is compiled against Android's API. Its `core` module and its LiteRT calls then run on a desktop JVM,
with the LiteRT library of the Python wheel; `android_demo/desktop/` joins the two.
"""

import importlib.util
import io
import json
import re
import shutil
import subprocess
import tomllib
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from ssd7_ffam_tf import metrics
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.export.packaging import LitertOptions, package
from ssd7_ffam_tf.metrics.evaluation import SCORING_THRESHOLD
from ssd7_ffam_tf.runtime.detector import Detector
from ssd7_ffam_tf.runtime.images import load_image
from ssd7_ffam_tf.runtime.metadata import attach_spec
from ssd7_ffam_tf.runtime.model_file import find_model, released_models
from tests.export.colour_model import colour_heads, colour_spec, paint
from tests.metrics.labelled import found

ROOT = Path(__file__).parents[2]
PROJECT = ROOT / "android_demo"
APP = PROJECT / "app/src/main"
PACKAGE = "com.example.ssd7ffam"
VERSIONS = tomllib.loads((PROJECT / "gradle/libs.versions.toml").read_text())["versions"]
KOTLIN = ROOT / f".tools/android/kotlin-{VERSIONS['kotlin']}/libexec/kotlin"
STDLIB = KOTLIN / "lib/kotlin-stdlib.jar"
ANDROID_JAR = ROOT / ".tools/android/android-23.jar"
FRAMEWORK = Path("/usr/share/android-framework-res/framework-res.apk")
JNA, JSON, JUNIT, HAMCREST = (
    Path(f"/usr/share/java/{name}.jar") for name in ("jna", "com.android.json", "junit4", "hamcrest")
)
TOOLS = (STDLIB, ANDROID_JAR, FRAMEWORK, JNA, JSON, JUNIT)

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(
        not (all(map(Path.exists, TOOLS)) and all(map(shutil.which, ("javac", "aapt2")))),
        reason="run tests/devices/setup_android.sh, and install the Debian packages that it names",
    ),
]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def classpath(*paths):
    return "-classpath", ":".join(map(str, paths))


def kotlinc(*arguments):
    # One short run is quicker without the JVM's optimising compiler.
    run(KOTLIN / "bin/kotlinc", "-J-XX:TieredStopAtLevel=1", "-Werror", "-jvm-target", "1.8", *arguments)


@pytest.fixture(scope="module")
def resources(tmp_path_factory):
    """A folder with the linked resources, app.apk, and their R.java."""
    folder = tmp_path_factory.mktemp("resources")
    # What Gradle's manifest merger does.
    manifest = ElementTree.parse(APP / "AndroidManifest.xml")
    manifest.getroot().set("package", PACKAGE)
    for removed in manifest.findall("*[@{http://schemas.android.com/tools}node='remove']"):
        manifest.getroot().remove(removed)
    manifest.write(folder / "AndroidManifest.xml")
    run("aapt2", "compile", "--dir", APP / "res", "-o", folder / "res.zip")
    sources = ("--manifest", folder / "AndroidManifest.xml", "-I", FRAMEWORK, folder / "res.zip")
    run("aapt2", "link", *sources, "--min-sdk-version", "23", "--java", folder, "-o", folder / "app.apk")
    return folder


@pytest.fixture(scope="module")
def classes(tmp_path_factory, resources):
    """With no JDK in sight, so that a call which Android 6 lacks is an error."""
    folder = tmp_path_factory.mktemp("classes")
    run("javac", "-d", folder, *resources.rglob("R.java"))
    sources = (PROJECT / "core/src/main", APP / "kotlin", PROJECT / "desktop")
    kotlinc("-no-jdk", *classpath(ANDROID_JAR, JNA, folder), "-d", folder, *sources)
    return folder


class App:
    """The conversation with desktop/Main.kt."""

    def __init__(self, process, folder):
        self.process, self.folder = process, folder

    def ask(self, **request):
        print(json.dumps(request, default=str), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, (self.folder / "log").read_text()
        return json.loads(answer)

    def load(self, content):
        (self.folder / "model.tflite").write_bytes(content)
        return self.ask(model=self.folder / "model.tflite")

    def detect(self, pixels, threshold=0.3, **layout):
        """Also sets `names`, of the objects, and `input`, the flat bytes that the model got."""
        file = self.folder / "pixels"
        file.write_bytes(pixels)
        rows = self.ask(pixels=file, threshold=threshold, **layout)["rows"]
        self.names, self.input = [row[6] for row in rows], np.fromfile(file, np.uint8)
        return found([row[:6] for row in rows])

    def photo(self, rgb, threshold=0.3, exif=1):
        argb = np.pad(rgb, ((0, 0), (0, 0), (1, 0)), constant_values=255).tobytes()
        return self.detect(argb, threshold, width=rgb.shape[1], height=rgb.shape[0], exif=exif)

    def frame(self, rgb, layout, padding, degrees):
        """`rgb` as a camera's frame, in the colours of Pillow's JPEG, with `padding` between rows."""
        height, width, _ = rgb.shape
        y, u, v = np.moveaxis(np.asarray(Image.fromarray(rgb).convert("YCbCr")), 2, 0)
        u, v = u[::2, ::2], v[::2, ::2]
        blocks = {"I420": [y, u, v], "NV12": [y, np.dstack([u, v])], "NV21": [y, np.dstack([v, u])]}[layout]
        content, planes = b"", []
        for block in map(np.atleast_3d, blocks):
            rows, columns, step = block.shape
            stride = columns * step + padding
            # Android ends a plane's buffer at its last sample.
            length = (rows - 1) * stride + (columns - 1) * step + 1
            planes += [[len(content) + at, length, stride, step] for at in range(step)]
            content += np.pad(block.reshape(rows, -1), ((0, 0), (0, padding)), constant_values=77).tobytes()
        if layout == "NV21":
            planes[1:] = planes[:0:-1]
        return self.detect(content, width=width, height=height, degrees=degrees, planes=planes)


@pytest.fixture(scope="module")
def app(tmp_path_factory, classes):
    folder = tmp_path_factory.mktemp("app")
    library = Path(importlib.util.find_spec("ai_edge_litert").origin).with_name("libLiteRt.so")
    command = ["java", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", f"-Dlitert.library={library}"]
    command += [*classpath(classes, STDLIB, JNA, JSON), f"{PACKAGE}.desktop.MainKt"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log, **pipes) as process:
        yield App(process, folder)


def colour_model(target="litert", **changes):
    spec = colour_spec(**changes)
    return package(colour_heads(spec, int8_input=target == "micro"), spec, target)


def noise(height, width):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def assert_input(app, expected, within):
    np.testing.assert_allclose(app.input.reshape(expected.shape).astype(int), expected, atol=within)


def test_the_core_modules_unit_tests_pass(tmp_path):
    kotlinc("-Xjdk-release=1.8", *classpath(JSON, JUNIT), "-d", tmp_path, PROJECT / "core/src")
    names = [f"{PACKAGE}.core.{path.stem}" for path in (PROJECT / "core/src/test").rglob("*Test.kt")]
    libraries = classpath(tmp_path, STDLIB, JSON, JUNIT, HAMCREST)
    # Escape analysis would hide allocations that a phone makes.
    report = run("java", "-XX:-DoEscapeAnalysis", *libraries, "org.junit.runner.JUnitCore", *names)
    assert re.search(r"OK \([1-9]\d* tests\)", report)


def test_the_app_asks_for_the_camera_alone_and_installs_without_one(resources):
    facts = run("aapt2", "dump", "badging", resources / "app.apk")
    assert re.findall(r"uses-permission: name='(.*?)'", facts) == ["android.permission.CAMERA"]
    assert "uses-feature: name='android.hardware.camera" not in facts


def test_every_class_that_the_xml_names_exists(classes):
    names = []
    for path in APP.rglob("*.xml"):
        tree = ElementTree.parse(path)
        names += [element.tag for element in tree.iter() if "." in element.tag]
        names += [
            PACKAGE + activity.get("{http://schemas.android.com/apk/res/android}name")
            for activity in tree.iter("activity")
        ]
    assert names and all((classes / f"{name.replace('.', '/')}.class").exists() for name in names)


@pytest.mark.parametrize("activation", ["sigmoid", "softmax"])
@pytest.mark.parametrize("nms", ["per_class", "fast"])
def test_names_threshold_and_boxes_come_from_the_model(app, activation, nms):
    names = ("red", 'grün "%s" 绿', "two\nlines")
    spec = colour_spec(class_names=names, score_activation=activation, score_threshold=0.25)
    model = package(colour_heads(spec), spec, "litert", LitertOptions(max_detections=7, nms=nms))
    assert app.load(model) == {"class_names": list(names), "threshold": 0.25}
    # Twice the input's scale, and narrower than it.
    theirs = app.photo(paint([(2, 1, 2), (0, 3, 1)], width=64).repeat(2, axis=0).repeat(2, axis=1))
    order = np.argsort(theirs.class_ids)
    assert [app.names[at] for at in order] == list(names[1:])
    np.testing.assert_allclose(theirs.boxes[order], [[0, 96, 32, 128], [64, 32, 96, 64]], atol=0.05)


@pytest.mark.parametrize("resize", ["letterbox", "stretch"])
def test_the_models_input_is_detectors(app, resize):
    app.load(colour_model(resize=resize))
    detector = Detector(app.folder / "model.tflite")
    # 192x21 and 192x23 fit to 10.5 and 11.5 rows, which Python rounds to even numbers.
    for size in [(64, 96), (480, 640), (641, 479), (21, 192), (23, 192), (7, 5), (1, 1), (1, 900), (900, 1)]:
        app.photo(noise(*size))
        # OpenCV's rounding can differ by one level in each of four steps.
        assert_input(app, detector.prepare(noise(*size))[0], within=4)


@pytest.mark.parametrize("tag", range(10))
def test_a_photo_is_turned_as_pillow_turns_it(app, tag):
    app.load(colour_model(width=64, height=64))
    stored = Image.fromarray(noise(48, 64))
    app.photo(np.asarray(stored), exif=tag)
    stored.getexif()[ExifTags.Base.Orientation] = tag
    expected = Image.new("RGB", (64, 64), (128, 128, 128))
    expected.paste(ImageOps.exif_transpose(stored))
    assert_input(app, np.asarray(expected), within=0)


@pytest.mark.parametrize("layout", ["I420", "NV12", "NV21"])
@pytest.mark.parametrize("padding", [0, 13])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_camera_frame_becomes_the_upright_picture(app, layout, padding, degrees):
    app.load(colour_model())
    upright = noise(32, 48).repeat(2, axis=0).repeat(2, axis=1)  # 4:2:0 loses nothing of it
    app.frame(np.ascontiguousarray(np.rot90(upright, degrees // 90)), layout, padding, degrees)
    # Pillow rounds down on the way to YCbCr, and blue is 1.77 times Cb.
    assert_input(app, upright, within=3)


def flipped(model, at):
    return model[:at] + bytes([model[at] ^ 1]) + model[at + 1 :]


BAD_MODELS = {
    "empty": (lambda: b"", "not a TFLite model"),
    "picture": (lambda: b"P6 8 8 255 " + noise(8, 8).tobytes(), "not a TFLite model"),
    "foreign": (lambda: colour_heads(colour_spec()), "not written by ssd7-ffam-tf"),
    "truncated": (lambda: colour_model()[:-200], "truncated"),
    "changed weight": (lambda: flipped(colour_model(), 3000), "checksum is wrong"),
    "changed name": (lambda: colour_model().replace(b'"red"', b'"rod"'), "description is damaged"),
    "no network": (lambda: attach_spec(b"\xff\xff\xff\x7fTFL3" * 9, colour_spec()), "LiteRT cannot run"),
    "raw": (lambda: colour_model("raw"), "--target litert"),
    "micro": (lambda: colour_model("micro"), "--target litert"),
}


@pytest.mark.parametrize("kind", BAD_MODELS)
def test_a_bad_model_is_refused_with_its_reason(app, kind):
    content, reason = BAD_MODELS[kind]
    assert reason in app.load(content())["error"]


def test_a_model_whose_archive_was_rewritten_without_the_checksum_loads(app):
    file = io.BytesIO(colour_model())
    with zipfile.ZipFile(file, "a") as archive:
        archive.comment = b""
        archive.writestr("notes.txt", "added by another tool")
    assert app.load(file.getvalue())["class_names"] == ["red", "green", "blue"]


@pytest.mark.parametrize("name", [name for name in ("voc", "nwpu") if name in released_models()])
def test_a_bundled_model_gives_detectors_boxes(app, shared_data, name):
    detector = Detector(name, score_threshold=0.3, tile="off")
    assert app.load(find_model(name).read_bytes())["class_names"] == list(detector.class_names)
    folder = shared_data / {"voc": "voc100/images", "nwpu": "nwpu/positive image set"}[name]
    paths = sorted(folder.glob("*.jpg"))
    agreed = total = 0
    for path in paths[:: len(paths) // 30]:
        # At the scale of the input, so that both get the very same pixels.
        pixels = load_image(path, detector.prepare(path)[1].fitted_size)
        ours, theirs = detector.detect(pixels), app.photo(pixels)
        same = np.abs(ours.boxes[:, None] - theirs.boxes).max(axis=2) < 0.1
        same &= (ours.class_ids[:, None] == theirs.class_ids) & np.isclose(
            ours.scores[:, None], theirs.scores, atol=1e-4
        )
        agreed, total = agreed + same.any(axis=1).sum(), total + max(len(ours), len(theirs))
    print(f"\n{name}: {agreed} of {total} boxes agree")
    # Equal int8 scores leave NMS a choice of box.
    assert total > 30 and agreed >= 0.95 * total


def test_map50_through_the_apps_code_is_detectors(app, shared_data, capsys):
    app.load(find_model("nwpu").read_bytes())
    detector = Detector("nwpu", SCORING_THRESHOLD, max_detections=LitertOptions().max_detections, tile="off")
    dataset = load_dataset(str(shared_data / "nwpu"))
    samples = dataset.splits["test"]
    pictures = (load_image(sample.image_path) for sample in samples)
    pairs = [(detector.detect(pixels), app.photo(pixels, SCORING_THRESHOLD)) for pixels in pictures]
    ours, theirs = (
        100 * metrics.score(samples, detections, dataset.class_names).map50
        for detections in zip(*pairs, strict=True)
    )
    with capsys.disabled():
        print(f"\nNWPU test mAP50: Detector {ours:.1f}, the Android app's code {theirs:.1f}")
    assert ours > 50 and theirs == pytest.approx(ours, abs=1)
