"""What the readers of one format's files share."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ssd7_ffam_tf.datasets.findings import Findings
from ssd7_ffam_tf.datasets.formats.yolo_project import YoloProject


@dataclass
class Context:
    project: YoloProject
    findings: Findings = field(default_factory=Findings)
    classes: dict[str, None] = field(default_factory=dict)  # an ordered set

    def declare(self, class_names: Iterable[str]) -> None:
        self.classes.update(dict.fromkeys(class_names))
