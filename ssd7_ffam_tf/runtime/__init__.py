"""Running a written model. Nothing here imports TensorFlow."""
