import base64
import io
import math
from html.parser import HTMLParser

import pytest
from PIL import Image

from ssd7_ffam_tf.metrics import score
from ssd7_ffam_tf.training.charts import line_chart
from ssd7_ffam_tf.training.report import write_report
from tests.metrics.labelled import found, sample

NAMES = ("<script>x</script>", 'a"b&船')
LEFT, RIGHT = (100, 100, 300, 200, 0), (900, 100, 1100, 300, 1)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]

    def after(self, text, count):
        start = self.texts.index(text) + 1
        return self.texts[start : start + count]


def report(folder, detections, **changes):
    samples = [
        sample([LEFT, RIGHT], path=folder / f"{n}.png", size=(1440, 400)) for n in range(len(detections))
    ]
    for each in samples:
        Image.new("RGB", each.size).save(each.image_path)
    int8 = score(samples, detections, NAMES)
    perfect = score(samples, [found([(*LEFT, 1), (*RIGHT, 1)])] * len(samples), NAMES)
    arguments = dict(
        title="<script>run</script>",
        settings={"data": "<script>"},
        history=[{"step": 9, "minutes": 0.5, "loss": 2.0, "learning_rate": 1e-3, "val_map50": 0.5}],
        scores={"float": perfect, "post_training": int8, "quantization_aware": int8},
        kept="post_training",
        split="val",
        samples=samples,
        detections=detections,
        class_names=NAMES,
        score_threshold=0.5,
        model_bytes=123_456,
        problems=["<script>\udcff.jpg"],
    )
    write_report(folder / "report.html", **arguments | changes)
    return Page(folder / "report.html")


@pytest.fixture
def page(tmp_path):
    good = found([(*LEFT, 0.9), (*RIGHT, 0.8), (0, 0, 9, 9, 0, 0.1)])
    return report(tmp_path, [good, found([(*LEFT, 0.9), (0, 0, 50, 50, 1, 0.6)])])


def test_users_text_stays_text_and_nothing_is_fetched(page):
    assert not page.all("script")
    assert {*NAMES, "<script>run</script>"} <= set(page.texts)
    links = [value for _, tag in page.tags for name, value in tag.items() if name in ("src", "href")]
    assert len(links) == 2
    for link in links:
        content = base64.b64decode(link.removeprefix("data:image/jpeg;base64,"))
        assert Image.open(io.BytesIO(content)).size == (720, 200)


def test_the_figures_are_the_kept_models(page):
    # One class is found twice out of two, the other once: (1 + 51/101) / 2.
    assert page.after("mAP50", 1) == page.after("int8, post-training (kept)", 1) == ["75.2"]
    assert page.after("precision", 3) == ["75.0%", "recall", "75.0%"]
    assert page.after(NAMES[1], 3) == ["2", "50.5", "100.0"]


def test_the_worst_picture_comes_first_with_each_box_in_its_place(page):
    assert [svg["aria-label"] for svg in page.all("svg") if svg["class"] == "picture"] == ["1.png", "0.png"]
    kinds = [group["class"] for group in page.all("g")]
    assert kinds == ["labelled", "missed", "hit", "false alarm", "labelled", "labelled", "hit", "hit"]
    assert page.all("rect")[1] == {"x": "450.0", "y": "50.0", "width": "100.0", "height": "100.0"}


def test_a_run_that_found_nothing_and_logged_nothing_has_a_report(tmp_path):
    page = report(tmp_path, [found([])], history=[])
    assert "Worst pictures" in page.texts and "Best pictures" not in page.texts
    assert not page.all("polyline")


def test_a_chart_has_round_ticks_and_skips_rows_without_a_value():
    history = [{"step": 0, "ap": 0.2}, {"step": 30}, {"step": 40, "ap": math.nan}, {"step": 75, "ap": 0.9}]
    chart = line_chart("t", history, {"ap": "AP", "other": "none"}, scale=100)
    assert [text for _, text in chart.x_ticks] == ["0", "20", "40", "60", "80"]
    assert chart.y_ticks[-1] == (1, "100")
    assert chart.lines == {"AP": [[0, 0.2], [75 / 80, 0.9]]}


def test_a_long_history_is_thinned():
    chart = line_chart("t", [{"step": step, "loss": 0} for step in range(5000)], {"loss": "loss"})
    assert len(chart.lines["loss"]) == 400
