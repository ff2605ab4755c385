import io
import struct
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from surefix.errors import InputError
from surefix.formats.geo.plan_image import MAX_PLAN_BYTES, MAX_SIDE_PX, get_media_type, read_plan


def encode_image(image, file_format, **options):
    out = io.BytesIO()
    image.save(out, file_format, **options)
    return out.getvalue()


def create_drawing(size=(120, 80)):
    """White, with the top left quarter black."""
    image = Image.new("RGB", size, "white")
    image.paste("black", (0, 0, size[0] // 2, size[1] // 2))
    return image


def find_dark_corners(plan):
    image = Image.open(io.BytesIO(plan.data)).convert("L")
    assert image.size == (plan.width_px, plan.height_px)
    right, bottom = image.width - 3, image.height - 3
    corners = {"nw": (2, 2), "ne": (right, 2), "sw": (2, bottom), "se": (right, bottom)}
    return [name for name, xy in corners.items() if image.getpixel(xy) < 128]


@pytest.mark.parametrize(
    ("file_format", "mode"),
    [("PNG", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")]
    + [("JPEG", mode) for mode in ("L", "RGB", "CMYK")],
)
def test_every_colour_mode_gives_the_same_image(file_format, mode):
    plan = read_plan(encode_image(create_drawing().convert(mode), file_format))
    assert (plan.width_px, plan.height_px, find_dark_corners(plan)) == (120, 80, ["nw"])
    assert get_media_type(plan.data) == f"image/{file_format.lower()}"


def test_sixteen_bit_grey_keeps_its_lines():
    image = Image.new("I;16", (64, 64), 65535)
    image.paste(Image.new("I;16", (32, 32), 9000))
    assert find_dark_corners(read_plan(encode_image(image, "PNG"))) == ["nw"]


def test_transparent_background_becomes_white():
    image = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    image.paste((0, 0, 0, 255), (0, 0, 32, 32))
    assert find_dark_corners(read_plan(encode_image(image, "PNG"))) == ["nw"]


def test_a_photo_is_turned_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "Ada Private"
    plan = read_plan(encode_image(create_drawing(), "JPEG", exif=exif, comment="Ada Private"))
    assert (plan.width_px, plan.height_px, find_dark_corners(plan)) == (80, 120, ["ne"])
    assert b"Ada Private" not in plan.data


def test_a_large_picture_is_scaled_down():
    plan = read_plan(encode_image(create_drawing((2 * MAX_SIDE_PX, 200)), "PNG"))
    assert (plan.width_px, plan.height_px, find_dark_corners(plan)) == (MAX_SIDE_PX, 100, ["nw"])


def test_the_chosen_pdf_page_is_drawn():
    first = create_drawing((400, 40))
    pdf = encode_image(first, "PDF", save_all=True, append_images=[first.rotate(180)])
    plan = read_plan(pdf, page=2)
    assert (plan.width_px, plan.pages, find_dark_corners(plan)) == (MAX_SIDE_PX, 2, ["se"])
    with pytest.raises(InputError, match="no page 3: the PDF has 2"):
        read_plan(pdf, page=3)


def create_png_header(width, height):
    png = encode_image(create_drawing(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


REFUSED = {
    "60000 x 60000 pixels": lambda: create_png_header(60_000, 60_000),
    "MB at most": lambda: bytes(MAX_PLAN_BYTES + 1),
    "cut short": lambda: encode_image(create_drawing(), "PNG")[:90],
    "picture is damaged": lambda: encode_image(create_drawing(), "JPEG")[:700],
    "PDF is damaged": lambda: b"%PDF-1.7\nnothing more",
    "not a PNG": lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>",
    "too small": lambda: encode_image(create_drawing((4, 4)), "PNG"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_an_unusable_file_is_refused_with_the_reason(reason):
    with pytest.raises(InputError, match=reason):
        read_plan(REFUSED[reason]())


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["PNG", "JPEG"]), st.integers(0, 10_000), st.integers(0, 255))
def test_corrupt_byte_gives_an_image_or_an_input_error(file_format, at, value):
    data = bytearray(encode_image(create_drawing((32, 32)), file_format))
    data[at % len(data)] = value
    try:
        plan = read_plan(bytes(data))
    except InputError:
        return
    assert Image.open(io.BytesIO(plan.data)).size == (plan.width_px, plan.height_px)
