"""Tells ink from paper by contrast with the surroundings, so that neither needs a fixed colour."""

import numpy as np
from scipy import ndimage

NARROWEST_FLOOR = 0.58  # m; no route fits in less, and a tint that is narrower is a wall
SMALLEST_ROOM = 6.0  # m²
# Shares of the paper's brightness. A thin line must be darker by LINE, and a band of BAND_WIDTH by BAND.
LINE, BAND, BAND_WIDTH = 0.22, 0.12, 0.06
ALWAYS_SOLID, SOLID_UNLESS_A_ROOM = 0.43, 0.66
_BLOCK = 0.05  # m; the paper's shade is judged at this resolution
STROKE, LONGEST_MARK = 0.04, 0.6  # m; a dash or a letter is thinner than the one and shorter than the other


def on_white(brightness: np.ndarray, opacity: np.ndarray | None) -> np.ndarray:
    """(rows, columns) uint8 brightness, with what is see-through laid on white paper."""
    if opacity is None:
        return brightness
    return (255 - (255 - brightness).astype(np.uint16) * opacity // 255).astype(np.uint8)


def dark_on_light(brightness: np.ndarray, opacity: np.ndarray | None, cell: float) -> np.ndarray:
    """The picture with its walls darker than its floor: a blueprint, or light lines on nothing, is inverted."""
    shade, stride = on_white(brightness, opacity), max(int(_BLOCK / cell), 1)
    if (
        opacity is not None
        and shade.min() > 255 * (1 - BAND)
        and not _roomy(opacity[::stride, ::stride] > 127, cell * stride)
    ):
        return np.asarray(255 - opacity)
    sample = shade[::stride, ::stride]
    usual = np.median(sample)
    light = sample > usual + 60
    if usual > 150 or shade.max() <= usual + 60 or light.mean() > 0.4:
        return shade
    is_blueprint = 25 < usual < 110 and light.mean() < 0.3  # black surroundings are never paper, if there is floor
    return np.asarray(255 - shade) if is_blueprint or not _roomy(light, cell * stride) else shade


def _roomy(area: np.ndarray, cell: float) -> bool:
    """Whether most of an area is wide enough to be floor."""
    return bool(thicker_than(area, NARROWEST_FLOOR / cell).sum() > area.sum() / 2)


def thicker_than(area: np.ndarray, cells: float) -> np.ndarray:
    """The parts of a (rows, columns) mask in which a square of that side fits."""
    side = max(round(cells), 1)
    core = ndimage.minimum_filter(area, side, mode="constant")
    return np.asarray(ndimage.maximum_filter(core, side, origin=side % 2 - 1))


def find_ink(shade: np.ndarray, cell: float) -> np.ndarray:
    """(rows, columns) whether each pixel of a dark-on-light plan is a wall."""
    block = max(int(_BLOCK / cell), 1)

    def enlarged(blocks: np.ndarray) -> np.ndarray:
        return blocks.repeat(block, 0).repeat(block, 1)[: shade.shape[0], : shade.shape[1]]

    # A closing paints over everything narrower than its window, and leaves the paper and the floors' tints.
    window = max(int(NARROWEST_FLOOR / cell / block), 2) | 1
    ground = ndimage.grey_closing(pooled(shade, block, np.maximum), window, mode="mirror")
    paper = float(max(np.percentile(ground, 99), 1))
    if block > 1:  # a block that straddles a tint's edge belongs to the tint
        ground = ndimage.minimum_filter(ground, 3)
    depth = enlarged(ground)
    depth -= np.minimum(depth, shade)
    boldest = max(int(depth.max()), paper - int(ground.min())) / paper
    ink = depth >= paper * max(LINE * min(2 * boldest, 1), 0.06)
    faint = depth >= paper * BAND
    if (faint & ~ink).any():
        ink |= thicker_than(faint, BAND_WIDTH / cell)
    solid = _solid_areas(ground / np.float32(paper), pooled(ink, block, np.maximum), cell * block)
    return np.asarray(ink | (enlarged(solid) & (shade < paper * SOLID_UNLESS_A_ROOM)))


def _solid_areas(ground: np.ndarray, ink: np.ndarray, cell: float) -> np.ndarray:
    """Wide areas that are dark, and those of a middle tone that are not a room with walls round it."""
    labels, count = ndimage.label((ground >= ALWAYS_SOLID) & (ground < SOLID_UNLESS_A_ROOM))
    rim = (labels > 0) & ~ndimage.minimum_filter(labels > 0, 3)
    walled = ndimage.maximum_filter(ink | (ground < ALWAYS_SOLID), 3)
    area, length, wall = (np.bincount(labels[where], minlength=count + 1) for where in (labels > 0, rim, rim & walled))
    is_room = (area * cell**2 >= SMALLEST_ROOM) & (wall > length / 2)
    return np.asarray((ground < SOLID_UNLESS_A_ROOM) & ~is_room[labels])


def pooled(image: np.ndarray, block: int, combine: np.ufunc) -> np.ndarray:
    """Each `block` × `block` pixels as one."""
    for _ in range(2):
        result = image[::block].copy()
        for offset in range(1, block):
            rows = image[offset::block]
            combine(result[: len(rows)], rows, out=result[: len(rows)])
        image = result.T
    return image


def erase_marks(ink: np.ndarray, cell: float) -> int:
    """Rub out dashes, letters and specks: small, thin marks that touch no wall. Returns how many."""
    if cell > STROKE:  # a stroke cannot be told from a table's leg
        return 0
    labels, _ = ndimage.label(ink, np.ones((3, 3)))
    erased = 0
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        length = max(side.stop - side.start for side in box) * cell
        if length > LONGEST_MARK:
            continue
        mark = labels[box] == number
        is_speck = length <= max(STROKE / 2, cell)
        if is_speck or (
            length > 2.5 * STROKE and not thicker_than(ndimage.binary_fill_holes(mark), STROKE / cell + 1).any()
        ):
            ink[box] &= ~mark
            erased += 1
    return erased
