"""The `micro` target: a model for TFLite Micro, its memory, and the C sources that go with it."""
