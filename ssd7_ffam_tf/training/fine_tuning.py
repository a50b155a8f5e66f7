"""Starting from another model's weights."""

from pathlib import Path

from ssd7_ffam_tf.backend import keras
from ssd7_ffam_tf.export.trained import WEIGHTS_FILE, TrainedModel, load_trained
from ssd7_ffam_tf.models.weights import named_variables
from ssd7_ffam_tf.runtime.spec import ModelSpec
from ssd7_ffam_tf.training.checkpoint import Checkpoint
from ssd7_ffam_tf.training.folder import CHECKPOINT


def load_parent(source: str) -> TrainedModel:
    """A released model, or a run's latest float weights, whether or not it finished."""
    path = Path(source, CHECKPOINT).expanduser()
    if path.is_file():
        checkpoint = Checkpoint.from_bytes(path.read_bytes(), path)
        if not (checkpoint.finished and path.with_name(WEIGHTS_FILE).exists()):
            return TrainedModel(checkpoint.plan.spec, checkpoint.float_weights(), {}, {})
    return load_trained(source)


def inherit(model: keras.Model, spec: ModelSpec, parent: TrainedModel) -> None:
    """Copy all of `parent`'s weights but the scores of classes that it does not know by name."""
    columns, parent_columns = _score_columns(spec), _score_columns(parent.spec)
    known = [name for name in columns if name in parent_columns]
    if spec.score_activation != parent.spec.score_activation:
        known = []
    for name, variable in named_variables(model).items():
        weights = parent.float_weights[name]
        if name.startswith("scores"):
            by_anchor = variable.numpy().reshape(-1, len(columns))
            inherited = weights.reshape(-1, len(parent_columns))
            for column in known:
                by_anchor[:, columns.index(column)] = inherited[:, parent_columns.index(column)]
            weights = by_anchor.reshape(variable.shape)
        variable.assign(weights)


def _score_columns(spec: ModelSpec) -> list[str | None]:
    return [None, *spec.class_names] if spec.score_activation == "softmax" else [*spec.class_names]
