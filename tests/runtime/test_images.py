import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.images import list_pictures, load_image, open_picture, read_size, resize
from ssd7_ffam_tf.runtime.letterbox import load_input
from tests.export.colour_model import colour_spec, paint

PICTURE = paint([(0, 0, 0), (5, 0, 1), (2, 3, 2)])
# How a camera stores the upright picture under each EXIF orientation.
STORED = {
    1: PICTURE,
    2: PICTURE[:, ::-1],
    3: PICTURE[::-1, ::-1],
    4: PICTURE[::-1],
    5: PICTURE.transpose(1, 0, 2),
    6: np.rot90(PICTURE),
    7: PICTURE[::-1, ::-1].transpose(1, 0, 2),
    8: np.rot90(PICTURE, -1),
    0: PICTURE,
}


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", STORED)
def test_a_turned_photo_is_read_upright(tmp_path, orientation, suffix):
    path = tmp_path / f"photo.{suffix}"
    exif = Image.Exif()
    exif[0x0112] = orientation
    exact = {"jpg": {"quality": 100, "subsampling": 0}, "webp": {"lossless": True}}.get(suffix, {})
    Image.fromarray(STORED[orientation]).save(path, exif=exif, **exact)
    assert read_size(path) == (96, 64)
    assert difference(load_image(path), PICTURE) < 1
    assert difference(load_image(path, (24, 16)), PICTURE[::4, ::4]) < 1
    with Image.open(path) as opened:
        assert difference(load_image(opened, (24, 16)), PICTURE[::4, ::4]) < 1
        assert max(opened.size) == 96


@pytest.mark.parametrize(
    ("mode", "name", "kind"),
    [
        ("RGBA", "a.png", None),
        ("P", "a.png", None),
        ("P", "a.gif", None),
        ("CMYK", "a.JPG", None),
        ("CMYK", "a.tiff", None),
        ("RGB", "a.bmp", None),
        ("RGB", "é 港.v2.jpg", "PNG"),
    ],
)
def test_colour_forms_give_the_same_pixels(tmp_path, mode, name, kind):
    Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name, kind)
    assert difference(load_image(tmp_path / name), PICTURE) < 1


@pytest.mark.parametrize(
    ("dtype", "white", "suffix"),
    [
        ("u1", 255, "png"),
        ("<u2", 65535, "png"),
        ("<u2", 65535, "tif"),
        (">u2", 65535, "tif"),
        ("f4", 1, "tif"),
    ],
)
def test_grey_of_any_depth_is_scaled(tmp_path, dtype, white, suffix):
    ramp = np.arange(256).reshape(16, 16)
    Image.fromarray((ramp * white / 255).astype(dtype)).save(tmp_path / f"a.{suffix}")
    assert (load_image(tmp_path / f"a.{suffix}") == ramp[..., None]).all()


def png_header(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
        + chunk(b"IDAT")
    )


@pytest.mark.filterwarnings("error")
def test_a_large_scene_has_its_size_read_from_the_header(tmp_path):
    (tmp_path / "a.png").write_bytes(png_header(15_000))
    assert read_size(tmp_path / "a.png") == (15_000, 15_000)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "not a picture"),
        (png_header(16_001), "more than 256,000,000 pixels"),
        (png_header(100_000), "more than 256,000,000 pixels"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.jpg: .*{cause}"):
        load_image(tmp_path / "bad.jpg")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "gif", "ppm"])
@pytest.mark.parametrize("share", [0.001, 0.02, 0.5, 0.9])
def test_a_truncated_file_is_refused(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=f"cut.{suffix}: .*damaged"):
        load_image(path, (16, 16))


@pytest.mark.parametrize("fraction", [1, 2, 4, 8])
@pytest.mark.parametrize(
    "options", [{}, {"subsampling": 0}, {"subsampling": 1}, {"progressive": True}, {"keep_rgb": True}]
)
def test_a_jpeg_has_the_pixels_that_pillow_decodes(tmp_path, options, fraction):
    path = tmp_path / "a.jpg"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (131, 203, 3), np.uint8)).save(path, **options)
    size = 203 // fraction, 131 // fraction
    with Image.open(path) as opened:
        opened.draft(None, size)
        assert np.array_equal(load_image(path, size), resize(np.asarray(opened), size))


@pytest.mark.parametrize(
    ("marker", "flawed"),
    [(b"\xff\xda", b"\0\0\xff\xda"), (b"\xff\xd9", b"\xff\xd9a motion photo's video")],
    ids=["stray bytes", "appended data"],
)
def test_a_jpeg_with_a_harmless_flaw_reads_as_a_clean_one(tmp_path, marker, flawed, capfd):
    Image.fromarray(PICTURE).save(tmp_path / "a.jpg")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "a.jpg").read_bytes().replace(marker, flawed))
    for size in None, (48, 32):
        assert np.array_equal(load_image(tmp_path / "b.jpg", size), load_image(tmp_path / "a.jpg", size))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("source", [PICTURE / 255, PICTURE[..., 0], PICTURE[None], PICTURE[:0], None, b"a"])
def test_other_values_are_refused(source):
    with pytest.raises(InputError):
        load_image(source)


def test_listing_skips_litter_and_follows_a_link_once(tmp_path):
    for name in ["a.JPG", "b/港 é.1.png", "._a.JPG", "__MACOSX/c.jpg", ".git/d.jpg", "Thumbs.db", "e.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b/loop").symlink_to(tmp_path)
    assert list_pictures(tmp_path) == [tmp_path / "a.JPG", tmp_path / "b/港 é.1.png"]


@pytest.mark.parametrize("side", [100, 77, 30])
def test_shrinking_averages_fine_stripes(side):
    stripes = np.zeros((400, 400, 3), np.uint8)
    stripes[:, ::2] = 200
    assert np.abs(resize(stripes, (side, side)).astype(int) - 100).max() <= 1


@pytest.mark.parametrize(
    ("size", "mode", "fitted"),
    [
        ((192, 64), "letterbox", (96, 32)),
        ((8, 16), "letterbox", (32, 64)),
        ((5000, 1), "letterbox", (96, 1)),
        ((8, 16), "stretch", (96, 64)),
    ],
)
def test_the_picture_lies_top_left_on_grey(size, mode, fitted):
    pixels, placement = load_input(Image.new("RGB", size, "white"), colour_spec(resize=mode))
    expected = np.full((64, 96, 3), 128)
    expected[: fitted[1], : fitted[0]] = 255
    assert (pixels == expected).all()
    assert placement.to_picture(np.float32([[-5, 0, *fitted]]))[0] == pytest.approx([0, 0, *size])


@pytest.mark.parametrize(("least_detail", "stripes_show"), [(1, True), (0.85, False)])
def test_a_jpeg_is_halved_only_if_that_leaves_the_detail_asked_for(tmp_path, least_detail, stripes_show):
    # Halving averages these one-pixel stripes away, and gives 50 of the 56 pixels that are wanted.
    stripes = np.tile(np.uint8([0, 255]), (100, 50))
    Image.fromarray(stripes).save(tmp_path / "a.jpg", quality=100)
    with open_picture(tmp_path / "a.jpg") as picture:
        pixels = picture.pixels((56, 56), least_detail)
    assert pixels.shape == (56, 56, 3)
    assert (np.ptp(pixels) > 100) == stripes_show


def test_a_jpeg_is_not_quartered_to_less_than_the_size(tmp_path):
    # A quarter averages these two-pixel stripes away, and gives 50 of the 56 pixels that are wanted.
    stripes = np.tile(np.uint8([0, 0, 255, 255]), (200, 50))
    Image.fromarray(stripes).save(tmp_path / "a.jpg", quality=100)
    with open_picture(tmp_path / "a.jpg") as picture:
        assert np.ptp(picture.pixels((56, 56), 0.85)) > 100
