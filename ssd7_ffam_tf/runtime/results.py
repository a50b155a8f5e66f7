"""One picture's or frame's result, and its forms as text."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image

from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.sources import Source

FORMAT_VERSION = 1


class Row(NamedTuple):
    class_name: str
    class_id: int
    score: float
    box: list[float]


@dataclass(frozen=True)
class Result:
    source: Source
    found: Detections
    annotated: Image.Image | None = None
    frame: int | None = None  # counted from 0, in a video or from a camera
    seconds: float = 0.0  # from the first frame

    def rows(self) -> Iterator[Row]:
        """The objects, rounded as they are written."""
        found = self.found
        scores, boxes = found.scores.astype(float).round(4), found.boxes.astype(float).round(2)
        return map(Row, found.class_names, found.class_ids.tolist(), scores.tolist(), boxes.tolist())

    def to_json(self) -> str:
        width, height = self.found.picture_size
        moment = {} if self.frame is None else {"frame": self.frame, "seconds": round(self.seconds, 3)}
        return json.dumps(
            {
                "format_version": FORMAT_VERSION,
                "source": self.source.location,
                **moment,
                "width": width,
                "height": height,
                "detections": [row._asdict() for row in self.rows()],
            }
        )

    def to_text(self) -> str:
        """A count of each class, and for a picture a line for each object."""
        counts = ", ".join(f"{count} {name}" for name, count in Counter(self.found.class_names).most_common())
        moment = "" if self.frame is None else f" frame {self.frame}"
        lines = [f"{self.source.location}{moment}: {counts or 'nothing found'}"]
        if self.frame is None:
            width = max(map(len, self.found.class_names), default=0)
            for name, _, score, box in self.rows():
                lines.append(f"  {name:{width}}  {score:.2f} " + "".join(f" {side:5.0f}" for side in box))
        return "\n".join(lines)
