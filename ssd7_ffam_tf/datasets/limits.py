"""The most that a data set may hold. The limit on a picture's pixels is `runtime.images.MAX_PIXELS`."""

MAX_BOXES_A_PICTURE = 20_000
MAX_CLASSES = 2_000
MAX_LABEL_FILE_BYTES = 10**9
MAX_YAML_BYTES = 10**6
MAX_ZIP_FILES = 1_000_000
MAX_ZIP_BYTES = 100 * 10**9  # unpacked
# Pictures barely shrink and labels shrink twentyfold. A small zip may do better: see `archives`.
MAX_ZIP_RATIO = 200
