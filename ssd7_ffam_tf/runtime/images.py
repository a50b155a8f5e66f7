"""Finding pictures and reading them as upright 8-bit RGB, by one rule for training and detection."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePath

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from ssd7_ffam_tf.errors import InputError

ImageSource = str | os.PathLike[str] | Image.Image | np.ndarray

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
)
MAX_PIXELS = 16_000 * 16_000
# Pillow's own limit is below a 10,000 x 10,000 scene, and it has no setting for one call.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_LITTER = frozenset({"__macosx", "thumbs.db", "desktop.ini", "@eadir"})
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def is_litter(name: str) -> bool:
    """Whether a file or folder of this name is hidden, or was left by a file manager or an archiver."""
    return name.startswith(".") or name.lower() in _LITTER


def is_picture(path: str | os.PathLike[str]) -> bool:
    """Whether the file's name is a picture's."""
    name = PurePath(path)
    return name.suffix.lower() in PICTURE_SUFFIXES and not is_litter(name.name)


def list_files(folder: Path) -> list[Path]:
    """Every file under `folder` but the litter, sorted. Linked folders are followed, each once."""

    def refuse(error: OSError) -> None:
        raise error

    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        if (real := here.resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_litter(name))
        found += (here / name for name in names if not is_litter(name))
    return sorted(found)


def list_pictures(folder: Path) -> list[Path]:
    return [path for path in list_files(folder) if is_picture(path)]


class Picture:
    """An opened picture: its upright `size` is known before its pixels are decoded."""

    def __init__(self, image: Image.Image | np.ndarray, own: bool = False) -> None:
        self._image = image
        self._own = own  # a caller's image must not be changed
        if isinstance(image, np.ndarray):
            self.orientation, self.size = 1, (image.shape[1], image.shape[0])
        else:
            self.orientation = _orientation(image)
            self.size = self._turned(image.size)
        if min(self.size) == 0:
            raise InputError("the picture has no pixels")
        if self.size[0] * self.size[1] > MAX_PIXELS:
            raise InputError(_too_large())

    def pixels(self, size: tuple[int, int] | None = None, least_detail: float = 1) -> np.ndarray:
        """[height, width, 3] uint8, resized to `size` if one is given. It may be read-only.

        A JPEG decodes straight to 1/4 or 1/8 if that leaves each side of `size`, and to 1/2, which saves
        the most time, if that leaves `least_detail` of each.
        """
        image = self._image
        if isinstance(image, Image.Image):
            if size and self._own:
                width, height = self._turned(size)
                if image.width < 2 * width or image.height < 2 * height:
                    width, height = math.ceil(width * least_detail), math.ceil(height * least_detail)
                image.draft(None, (width, height))
            image = self._decoded(image)
        return resize(image, size) if size else image

    def _decoded(self, image: Image.Image) -> np.ndarray:
        if self.orientation != 1:
            return _to_rgb(image.transpose(_TO_UPRIGHT[self.orientation]))
        if self._own and isinstance(image, JpegImageFile) and image.mode == "RGB" and image.fp:
            # The same pixels as Pillow's, without its two copies. It refuses even harmless flaws, which
            # Pillow tells from real damage.
            with contextlib.suppress(ValueError):
                image.fp.seek(0)
                return simplejpeg.decode_jpeg(image.fp.read(), min_width=image.width, min_height=image.height)
        return _to_rgb(image)

    def _turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.orientation >= 5 else size


@contextlib.contextmanager
def open_picture(source: ImageSource) -> Iterator[Picture]:
    """Open a path, a PIL image or an RGB uint8 array. A file's faults become an InputError that names it."""
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.ndim != 3 or source.shape[2] != 3:
            raise InputError(
                f"expected an RGB uint8 array [height, width, 3], got {source.dtype} {list(source.shape)}"
            )
        yield Picture(source)
    elif isinstance(source, Image.Image):
        yield Picture(source)
    elif isinstance(source, str | os.PathLike):
        try:
            with Image.open(source, formats=_FORMATS) as image:
                yield Picture(image, own=True)
        except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
            raise InputError(f"{os.fspath(source)}: {_explain(error, Path(source))}") from error
    else:
        raise InputError(f"expected a path, a PIL image or an RGB uint8 array, got {type(source).__name__}")


def read_size(path: ImageSource) -> tuple[int, int]:
    """The upright (width, height), from the header alone."""
    with open_picture(path) as picture:
        return picture.size


def load_image(source: ImageSource, size: tuple[int, int] | None = None) -> np.ndarray:
    """The upright picture as [height, width, 3] uint8 RGB, resized to exactly `size` if one is given."""
    with open_picture(source) as picture:
        return picture.pixels(size)


def resize(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Bilinear steps that each shrink by two at most, so that no pixel is skipped.

    That smooths nearly as well as area averaging, in a fraction of its time.
    """
    while (now := (pixels.shape[1], pixels.shape[0])) != tuple(size):
        step = [max(wanted, (side + 1) // 2) for side, wanted in zip(now, size, strict=True)]
        pixels = cv2.resize(pixels, step, interpolation=cv2.INTER_LINEAR)
    return pixels


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    # PNG's own getexif decodes the whole picture.
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    return int(orientation) if orientation in _TO_UPRIGHT else 1


def _to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode == "F" or image.mode.startswith("I"):  # Pillow's conversion would clip these
        values = np.asarray(image)
        white = 1 if image.mode == "F" else 65535
        if not 0 <= values.min() <= values.max() <= white:
            raise InputError(f"pixel values lie outside 0 to {white}; save it with 8 or 16 bits a channel")
        return cv2.cvtColor(
            cv2.convertScaleAbs(values.astype(np.float32), alpha=255 / white), cv2.COLOR_GRAY2RGB
        )
    if image.mode == "P":  # straight to RGB warns if the palette has transparency
        image = image.convert("RGBA")
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _too_large() -> str:
    return f"the picture has more than {MAX_PIXELS:,} pixels; cut it into parts"


def _explain(error: Exception, path: Path) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, Image.DecompressionBombError):
        return _too_large()
    if isinstance(error, UnidentifiedImageError):
        if path.stat().st_size == 0:
            return "the file is empty"
        return f"damaged, or not a picture in a known format ({', '.join(_FORMATS)})"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return f"the picture is truncated or damaged ({error})"
