"""Pictures as grids of brightness."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from core.errors import UserError

MAX_PIXELS = 250_000_000
SAVERS_UNKNOWN = 205  # the grey that ROS map savers write for space that was never seen


def read_image(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """(rows, columns) uint8 brightness, and opacity if the picture has any. Row 0 is the bottom."""
    too_large = f"the image has more than {MAX_PIXELS // 10**6} million pixels. Crop it, or lower its resolution."
    path.stat()
    usual_limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=["PPM", "PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP"]) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise UserError(too_large)
            ImageOps.exif_transpose(image, in_place=True)
            opacity = np.asarray(image.convert("RGBA").getchannel("A"))[::-1] if image.has_transparency_data else None
            return brightness_of(image)[::-1], opacity
    except Image.DecompressionBombError:
        raise UserError(too_large) from None
    except UserError:
        raise
    except UnidentifiedImageError:
        raise UserError("this is not an image that can be read. Save it as PNG or PGM.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UserError(f"the image is cut short or damaged ({error}). Save or copy it again.") from None
    finally:
        Image.MAX_IMAGE_PIXELS = usual_limit


def brightness_of(image: Image.Image) -> np.ndarray:
    """(rows, columns) uint8, the top row first."""
    if image.mode.startswith("I"):
        return (np.asarray(image) >> 8).astype(np.uint8)
    if image.mode in ("1", "L", "LA"):
        return np.asarray(image.convert("L"))
    return np.asarray(image.convert("RGB").convert("L", (1 / 3, 1 / 3, 1 / 3, 0)))  # the mean, as ROS takes it


def border_share(free: np.ndarray) -> float:
    """How much of a (rows, columns) grid's outermost cells is true."""
    return float(np.concatenate([free[0], free[-1], free[:, 0], free[:, -1]]).mean())
