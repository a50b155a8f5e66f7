"""Three steps without batch norm, on `one` device, two `devices`, or the `workers` of TF_CONFIG."""

import sys

import numpy as np

from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.models.assembly import build_for
from ssd7_ffam_tf.models.weights import named_variables
from ssd7_ffam_tf.training.cluster import Cluster
from ssd7_ffam_tf.training.crops import Crops
from ssd7_ffam_tf.training.losses import aligned_loss
from ssd7_ffam_tf.training.optimizers import Sgd
from ssd7_ffam_tf.training.pictures import PicturePool
from ssd7_ffam_tf.training.pipeline import Batches
from ssd7_ffam_tf.training.plan import make_plan
from ssd7_ffam_tf.training.settings import Settings
from ssd7_ffam_tf.training.trainer import Trainer

mode, data, output = sys.argv[1:]
if mode == "devices":
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
cluster = Cluster(tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]) if mode == "devices" else None)
assert cluster.replicas == (1 if mode == "one" else 2)

dataset = load_dataset(data)
samples = dataset.splits["train"]
with cluster.strategy.scope():
    model, spec = build_for(
        make_plan(Settings(data), samples, dataset.class_names, None).spec, (64, 64), folded=True
    )
random = np.random.default_rng(0)
for variable in named_variables(model).values():
    variable.assign(random.normal(0, 0.06, variable.shape))
batches = Batches(
    PicturePool(samples, lambda _: np.ones(2), 1), lambda _: Crops((64, 64)), (64, 64), batch_size=8, seed=0
)
trainer = Trainer(cluster, model, spec.levels, aligned_loss, Sgd, batches, averaged_share=0.5)
before = trainer.state()
trainer.train(0, [1e-4] * 3)
np.save(output, np.concatenate([(value - before[name]).ravel() for name, value in trainer.state().items()]))
