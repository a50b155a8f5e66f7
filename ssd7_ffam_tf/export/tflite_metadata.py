"""TFLite's standard metadata for an object detector, which MediaPipe Tasks requires.

Each table is its fields by slot, in the order of TFLite's metadata_schema.fbs. A union takes two slots:
its kind, then its table.
"""

import flatbuffers
import numpy as np

from ssd7_ffam_tf.runtime.metadata import LABELS_FILE, SPEC_FILE
from ssd7_ffam_tf.runtime.spec import ModelSpec

METADATA_NAME = "TFLITE_METADATA"

_Table = dict[int, object]
_FEATURE, _IMAGE, _BOUNDING_BOX = map(np.uint8, (1, 2, 3))  # ContentProperties
_NORMALIZATION, _SCORE_THRESHOLDING = map(np.uint8, (1, 3))  # ProcessUnitOptions
_DESCRIPTIONS, _TENSOR_VALUE_LABELS = map(np.uint8, (1, 3))  # AssociatedFileType
_RGB = _BOUNDARIES = np.uint8(1)


def detector_metadata(spec: ModelSpec) -> bytes:
    last_axis = {0: np.int32(2), 1: np.int32(2)}
    feature = {0: _FEATURE, 1: {}}
    # The index says where left, top, right and bottom are among y1 x1 y2 x2.
    corners = {0: _BOUNDING_BOX, 1: {0: np.array([1, 0, 3, 2], np.uint32), 1: _BOUNDARIES}, 2: last_axis}
    unchanged = {0: _NORMALIZATION, 1: {0: np.zeros(1, np.float32), 1: np.ones(1, np.float32)}}
    default_threshold = {0: _SCORE_THRESHOLDING, 1: {0: np.float32(spec.score_threshold)}}
    labels = {0: LABELS_FILE, 2: _TENSOR_VALUE_LABELS}

    # TensorMetadata: 0 name, 3 content, 4 process units, 6 associated files.
    image = {0: "image", 3: {0: _IMAGE, 1: {0: _RGB}}, 4: [unchanged]}
    outputs = [
        {0: "location", 3: corners},
        {0: "category", 3: {**feature, 2: last_axis}, 6: [labels]},
        {0: "score", 3: {**feature, 2: last_axis}, 4: [default_threshold]},
        {0: "number of detections", 3: feature},
    ]
    group = {0: "detection_result", 1: ["location", "category", "score"]}
    # SubGraphMetadata: 2 inputs, 3 outputs, 8 output groups.
    graph = {2: [image], 3: outputs, 8: [group]}
    # ModelMetadata: 0 name, 3 subgraphs, 6 associated files, 7 oldest parser (groups came in 1.2.0).
    model = {0: spec.architecture, 3: [graph], 6: [{0: SPEC_FILE, 2: _DESCRIPTIONS}], 7: "1.2.0"}

    builder = flatbuffers.Builder()
    builder.Finish(_write(builder, model), file_identifier=b"M001")
    return bytes(builder.Output())


def _write(builder: flatbuffers.Builder, value: object) -> int:
    """Write a string, an array, a list of strings or tables, or a table; return its offset."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        items = [_write(builder, item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    assert isinstance(value, dict)
    return _write_table(builder, value)


def _write_table(builder: flatbuffers.Builder, table: _Table) -> int:
    children = {slot: _write(builder, v) for slot, v in table.items() if not isinstance(v, np.generic)}
    builder.StartObject(max(table, default=-1) + 1)
    for slot, value in table.items():
        if isinstance(value, np.generic):
            getattr(builder, f"Prepend{value.dtype.name.capitalize()}Slot")(slot, value.item(), 0)
        else:
            builder.PrependUOffsetTRelativeSlot(slot, children[slot], 0)
    return builder.EndObject()
