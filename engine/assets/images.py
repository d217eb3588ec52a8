"""Image files to pixels, and pixels to image files."""

import contextlib
import io
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

import cachetools
import numpy as np
import PIL.Image

from engine.assets import float_images, ktx
from engine.assets.isolated import call_isolated
from engine.content.textures import EncodedImage, Image
from engine.core.errors import RaywalkError
from engine.core.locks import new_lock

MAX_SIDE = 32_768
MAX_PIXELS = 16_384 * 16_384
CACHE_BYTES = 256 << 20
# Named, because some of Pillow's other readers start programs. The first five need no further imports.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "PSD", "TGA")
DISPLAY_SUFFIXES = (".png", ".jpg", ".jpeg")
LINEAR_SUFFIXES = (".exr", ".npy")

if PIL.Image.MAX_IMAGE_PIXELS is not None:
    PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def decode(image: Image) -> np.ndarray:
    """Read-only (height, width, 1 to 4) pixels: uint8 as in the file, or linear float32 for HDR and EXR.

    Two channels are grey and alpha. Any thread may call this.
    """
    return _decoded(image) if isinstance(image, EncodedImage) else image


@cachetools.cached(
    cachetools.LRUCache(CACHE_BYTES, lambda pixels: pixels.nbytes),
    lambda image: image.digest,
    new_lock(),
)
def _decoded(image: EncodedImage) -> np.ndarray:
    with _naming(image):
        if suffix := float_images.float_suffix(image.data):
            pixels = float_images.decode_float_image(image.data, suffix, MAX_SIDE, MAX_PIXELS)
        elif image.data.startswith(ktx.MAGIC):
            width, height = _checked_size(*ktx.size_of(image.data))
            pixels = call_isolated(ktx.read_pixels, image.data, size=len(image.data) + width * height // 8)
        elif (picture := _open(image)).format == "TIFF":  # libtiff prints, and has a history of crashes
            size = len(image.data) + picture.width * picture.height // 8
            pixels = call_isolated(_read_pixels, image, size=size)
        else:
            pixels = _pixels(picture)
    pixels.flags.writeable = False
    return pixels


def check_header(image: EncodedImage) -> None:
    """Refuses what is no image or too large, without the cost of decoding it."""
    with _naming(image):
        if image.data.startswith(ktx.MAGIC):
            _checked_size(*ktx.size_of(image.data))
        elif not float_images.float_suffix(image.data):
            _open(image)


@contextlib.contextmanager
def _naming(image: EncodedImage) -> Iterator[None]:
    try:
        yield
    except PIL.UnidentifiedImageError:
        known = ", ".join([*FORMATS, "HDR", "EXR", "KTX2"])
        raise RaywalkError(f"{image.name}: the image is damaged, or not one of {known}") from None
    except PIL.Image.DecompressionBombError:
        raise RaywalkError(f"{image.name}: the image is over the limit of {MAX_PIXELS:,} pixels") from None
    except Exception as error:  # Pillow's readers raise many kinds
        cause = str(error) or type(error).__name__
        raise RaywalkError(f"{image.name}: cannot read the image: {cause}") from None


def _open(image: EncodedImage) -> PIL.Image.Image:
    picture = PIL.Image.open(io.BytesIO(image.data), formats=FORMATS)
    _checked_size(*picture.size)
    return picture


def _checked_size(width: int, height: int) -> tuple[int, int]:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise ValueError(float_images.size_refusal(width, height, MAX_SIDE, MAX_PIXELS))
    return width, height


def _read_pixels(image: EncodedImage) -> np.ndarray:
    return _pixels(_open(image))


def _pixels(picture: PIL.Image.Image) -> np.ndarray:
    if picture.mode == "F":
        pixels = np.asarray(picture, np.float32)
    elif picture.mode.startswith("I"):
        pixels = (np.clip(np.asarray(picture), 0, 65535) >> 8).astype(np.uint8)
    else:
        mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        mode += "A" if picture.has_transparency_data else ""
        pixels = np.asarray(picture if picture.mode == mode else picture.convert(mode))
    return pixels.reshape(picture.height, picture.width, -1)


def check_writable(path: str | os.PathLike[str], suffixes: tuple[str, ...] | None = None) -> None:
    """Raises unless a file can be written at `path` with one of `suffixes`: by default, those of images."""
    path, suffixes = Path(path), suffixes or DISPLAY_SUFFIXES + LINEAR_SUFFIXES
    if path.suffix.lower() not in suffixes:
        raise RaywalkError(f"{path}: the name must end in one of {' '.join(suffixes)}")
    with _draft_of(path):
        pass


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a file to write, with the same suffix, that takes the place of `path` only once complete."""
    with _draft_of(Path(path)) as draft:
        yield draft
        target = Path(os.path.realpath(path))
        try:
            os.replace(draft, target)
        except PermissionError as error:  # Windows locks a file that a viewer has open
            kept = draft.rename(target.with_stem(f"{target.stem}-{draft.stem[-6:]}"))
            raise RaywalkError(f"{path}: cannot replace it ({error.strerror}); saved as {kept}") from None


@contextlib.contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    draft = target.parent / f".raywalk-{os.urandom(6).hex()}{path.suffix.lower()}"
    try:
        if not target.parent.is_dir():
            raise RaywalkError(f"{path}: there is no folder {path.parent}")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise RaywalkError(f"{path}: is {'a folder' if target.is_dir() else 'not a writable file'}")
        draft.touch(exist_ok=False)
        yield draft
    except OSError as error:
        raise RaywalkError(f"{path}: cannot write it: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_image(path: str | os.PathLike[str], pixels: np.ndarray, xmp: bytes = b"") -> None:
    """Writes display pixels (uint8) to .png or .jpg, or linear ones (float32) untouched to .exr or .npy."""
    check_writable(path)
    suffix = Path(path).suffix.lower()
    if suffix in DISPLAY_SUFFIXES and pixels.dtype != np.uint8:
        raise ValueError(f"{suffix} takes uint8 pixels, got {pixels.dtype}")
    with replacing(path) as draft:
        if suffix == ".png":
            # Rendered rows hardly repeat, so looking only for runs is quicker, and mostly smaller too.
            PIL.Image.fromarray(pixels).save(draft, compress_type=zlib.Z_RLE)
        elif suffix in DISPLAY_SUFFIXES:
            PIL.Image.fromarray(pixels).save(draft, quality=95, subsampling=0, xmp=xmp)
        elif suffix == ".npy":
            np.save(draft, np.asarray(pixels, np.float32))
        else:
            float_images.write_exr(str(draft), np.ascontiguousarray(np.atleast_3d(pixels), np.float32))
