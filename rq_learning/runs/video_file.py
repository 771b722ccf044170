"""Writing frames as a GIF, or as an MP4 that a browser plays."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from rq_learning.arrays import Pixels
from rq_learning.quiet import quiet

# H.264, else VP9: pip's OpenCV has only the second. No browser plays OpenCV's usual mp4v.
_CODECS = ("avc1", "vp09")
_PALETTE_FRAMES = 8


def write_mp4(frames: Iterable[Pixels], period: float, path: Path) -> None:
    """Write a film with `period` [s] between frames."""
    rest = iter(frames)
    first = next(rest)
    writer = cv2.VideoWriter()
    with quiet(2):  # FFmpeg reports each encoder that it lacks
        size = (first.shape[1], first.shape[0])
        codes = (cv2.VideoWriter.fourcc(*codec) for codec in _CODECS)
        opened = any(
            writer.open(str(path), cv2.CAP_FFMPEG, code, 1 / period, size) for code in codes
        )
    if not opened:
        raise OSError(f"cannot write {path} as H.264 or VP9 with this OpenCV; try a .gif")
    try:
        for frame in itertools.chain([first], rest):
            writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    finally:
        writer.release()


def write_gif(frames: Iterable[Pixels], period: float, path: Path) -> None:
    """Write an animation that loops, with `period` [s] between frames."""
    pictures = list(frames)
    # One palette for all frames, so that only what moves is stored.
    samples = np.vstack(pictures[:: -(1 + len(pictures) // _PALETTE_FRAMES)])
    palette = Image.fromarray(samples).quantize(128, Image.FASTOCTREE)  # type: ignore[attr-defined]
    first, *rest = (Image.fromarray(each).quantize(palette=palette, dither=0) for each in pictures)  # type: ignore[arg-type]
    first.save(path, save_all=True, append_images=rest, duration=1000 * period, loop=0)
