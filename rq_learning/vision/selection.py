"""The piece of a frame that the user pointed at, and the file that keeps it for the next start."""

import hashlib
import os
from pathlib import Path

from PIL import Image

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.paths import state_folder, user_path
from rq_learning.vision.settings import DetectorSettings


def piece_at(rgb: Pixels, column: float, row: float, share: float) -> Pixels:
    """Return a square about a point, `share` of the shorter side, or less where the frame ends."""
    height, width = rgb.shape[:2]
    if not (0 <= column < width and 0 <= row < height):
        raise InputError(f"({column:g}, {row:g}) is outside the {width}×{height} image")
    x, y, half = int(column + 0.5), int(row + 0.5), round(share * min(height, width) / 2)
    across, down = max(min(half, x, width - x), 1), max(min(half, y, height - y), 1)
    return rgb[max(y - down, 0) : y + down, max(x - across, 0) : x + across].copy()


def selection_path(settings: DetectorSettings, camera: str) -> Path:
    """Name the file after the camera and the configured target, so that a new target wins."""
    chosen = [camera, settings.target, settings.hue, settings.aruco_dictionary, settings.aruco_id]
    chosen += [settings.target_topic, settings.target_class]
    if settings.target == "picture" and settings.target_image:
        image = user_path(settings.target_image)
        chosen += [str(image.resolve()), image.exists() and image.stat().st_mtime_ns]
    return state_folder() / f"selection-{hashlib.sha256(repr(chosen).encode()).hexdigest()[:8]}.png"


def keep(picture: Pixels, path: Path) -> None:
    """Save a selection, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        Image.fromarray(picture).save(draft, "PNG", compress_level=1)
        set_aside(path)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def set_aside(path: Path) -> None:
    """Stop using a selection. It stays as NAME.previous.png, in case the click was a slip."""
    if path.exists():
        path.replace(path.with_suffix(".previous.png"))
