"""Floor plan pictures: a PNG, a JPEG or a PDF page in, one upright and bounded picture out.

Every upload is decoded and encoded afresh, so browsers and phones only get files that Pillow wrote,
with no metadata and no rotation left for them to apply or ignore.
"""

import hashlib
import io
import struct
import threading
from dataclasses import dataclass

from PIL import Image, ImageFile, ImageOps, JpegImagePlugin, PngImagePlugin

from surefix.errors import InputError

MAX_PLAN_BYTES = 32 * 2**20
MAX_PLAN_PIXELS = 80_000_000  # an A0 sheet at 200 dpi has 62 million; decoding takes 4 bytes each
MAX_SIDE_PX = 4096  # larger pictures are scaled down: the texture size that every phone can draw
MIN_SIDE_PX = 16
_MAX_PDF_HEADER_OFFSET_BYTES = 1024  # PDF readers accept this many bytes ahead of the header
_DECODER_ERRORS = (OSError, SyntaxError, ValueError, EOFError, struct.error)  # what Pillow's decoders raise
_READERS: dict[str, type[ImageFile.ImageFile]] = {
    "image/png": PngImagePlugin.PngImageFile,
    "image/jpeg": JpegImagePlugin.JpegImageFile,
}

# PDFium is not thread-safe, and one picture at a time bounds the memory that uploads can take.
_decoder_lock = threading.Lock()


@dataclass(frozen=True)
class PlanImage:
    data: bytes
    width_px: int
    height_px: int
    pages: int  # in the file that it came from

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def get_media_type(data: bytes) -> str:
    """The type of a picture that `read_plan` made."""
    return "image/png" if data.startswith(b"\x89PNG") else "image/jpeg"


def read_plan(data: bytes, page: int = 1) -> PlanImage:
    """Turn an uploaded file into the picture to store. Pages count from 1."""
    if len(data) > MAX_PLAN_BYTES:
        raise InputError(f"A plan may be {MAX_PLAN_BYTES >> 20} MB at most; this is {len(data) >> 20} MB.")
    with _decoder_lock:
        if data.startswith(b"\x89PNG"):
            return _encode_image(_decode_image(data), "PNG", pages=1)
        if data.startswith(b"\xff\xd8\xff"):
            return _encode_image(_decode_image(data), "JPEG", pages=1)
        if b"%PDF-" in data[:_MAX_PDF_HEADER_OFFSET_BYTES]:
            image, pages = _render_pdf(data, page)
            return _encode_image(image, "PNG", pages)
    raise InputError("This file is not a PNG, a JPEG or a PDF. Save the plan as one of those.")


def check_stored_plan(data: bytes) -> PlanImage:
    """A picture that `read_plan` made earlier, byte for byte: encoding a JPEG again would blur it."""
    with _decoder_lock:
        try:
            with _READERS[get_media_type(data)](io.BytesIO(data)) as image:
                if max(image.size) > MAX_SIDE_PX or image.getexif():
                    raise ValueError("too large, or with EXIF data")
                image.load()
                return PlanImage(data, image.width, image.height, pages=1)
        except _DECODER_ERRORS as error:
            raise InputError(f"This is not a plan as Surefix stores them ({error}).") from error


def _decode_image(data: bytes) -> Image.Image:
    try:
        image: Image.Image = _READERS[get_media_type(data)](io.BytesIO(data))  # reads the header only
        if image.width * image.height > MAX_PLAN_PIXELS:
            raise InputError(
                f"The picture is {image.width} x {image.height} pixels, and a plan may have "
                f"{MAX_PLAN_PIXELS // 10**6} million at most. Save it at a lower resolution."
            )
        image.draft(None, (MAX_SIDE_PX, MAX_SIDE_PX))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "I;16":  # Pillow's conversion to 8 bits clips where it should scale
            image = image.point(lambda level: level / 257).convert("L")
        mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
        if image.mode != mode:
            image = image.convert(mode)
        image.thumbnail((MAX_SIDE_PX, MAX_SIDE_PX), Image.Resampling.HAMMING)
    except InputError:
        raise
    except _DECODER_ERRORS as error:
        raise InputError(f"The picture is damaged or cut short ({error}). Export it again.") from error
    if mode == "RGBA":  # drawings exported on a clear background are meant for white paper
        background = Image.new("RGB", image.size, "white")
        background.paste(image, mask=image)
        return background
    return image


def _render_pdf(data: bytes, page: int) -> tuple[Image.Image, int]:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as document:
            if not 1 <= page <= len(document):
                raise InputError(f"There is no page {page}: the PDF has {len(document)}.")
            pdf_page = document[page - 1]
            scale = (MAX_SIDE_PX - 0.5) / max(pdf_page.get_size())  # PDFium rounds the size up
            return pdf_page.render(scale=scale).to_pil().convert("RGB"), len(document)
    except pypdfium2.PdfiumError as error:
        raise InputError(f"The PDF is damaged or needs a password. {error}") from error


def _encode_image(image: Image.Image, file_format: str, pages: int) -> PlanImage:
    if min(image.size) < MIN_SIDE_PX:
        raise InputError(f"The picture is too small or too narrow for a plan: under {MIN_SIDE_PX} pixels.")
    image.info.clear()
    buffer = io.BytesIO()
    image.save(buffer, file_format, quality=90, compress_level=3)
    return PlanImage(buffer.getvalue(), image.width, image.height, pages)
