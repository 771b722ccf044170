"""Each detector's error and cost on synthetic films, beside OpenCV's CSRT where that is built."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.experiments import report
from rq_learning.experiments.bench.target_films import CONDITIONS, RATE, Film, Shot, clutter
from rq_learning.experiments.sweep import Sweep
from rq_learning.vision.aruco import marker_cells
from rq_learning.vision.detection import Detection, make_detector
from rq_learning.vision.follower import Follower
from rq_learning.vision.image_file import SUFFIXES, read_image
from rq_learning.vision.picture import PictureDetector
from rq_learning.vision.settings import DetectorSettings

_SIDE = 240  # [pixels] of a target's drawing
_RETURN = 5  # frames within which a target must be found again
_RIGHT = 0.1  # of the frame's width, within which a find is the target
_GONE = 0.5  # [s]


def targets(
    sweep: Sweep, seeds: Sequence[int], quick: bool, photographs: Path | None = None
) -> str:
    """A seed takes one picture as the object and the next as the background."""
    cv2.setNumThreads(1)
    files = sorted(photographs.iterdir()) if photographs else []
    files = [each for each in files if each.suffix.lower() in SUFFIXES]
    if photographs and len(files) < 2:
        raise InputError(f"{photographs} must hold two photographs or more")
    cases = [(condition, 640) for condition in CONDITIONS] + [("plain", 1280)]
    rows, refused = [], 0
    for seed in seeds:
        first, second = (
            read_image(files[each % len(files)]) if files else clutter(np.random.default_rng(each))
            for each in (seed, seed + 1)
        )
        # A photograph may hold red things, which would be targets too.
        plain = clutter(np.random.default_rng(seed))
        for kind, background in (("picture", second), ("aruco", second), ("colour", plain)):
            drawing = _drawing(kind, first)
            try:
                for condition, width in cases[: 1 if quick else None]:
                    film = Film(drawing, background, width, seed)
                    case = {"seed": seed, "condition": condition, "width": width}
                    rows += [case | row for row in _run(kind, drawing, film, condition, quick)]
            except InputError:
                refused += 1
    report.write_csv(sweep.folder / "targets.csv", rows)
    groups = report.grouped(rows, "kind", "width", "condition")
    table = report.markdown_table([_summary(group) for _, group in sorted(groups.items())])
    return f"{table}\n\nPictures refused for too little texture: {refused} of {len(seeds)}"


def _drawing(kind: str, photograph: Pixels) -> Pixels:
    drawing: Any = np.zeros((_SIDE, _SIDE, 4), np.uint8)
    if kind == "colour":
        drawing[np.hypot(*np.mgrid[:_SIDE, :_SIDE] - (_SIDE - 1) / 2) < 60] = (200, 35, 40, 255)
    elif kind == "aruco":
        cells = np.pad(marker_cells("4x4_50", 0), 1, constant_values=255).clip(30, 225)
        drawing = cv2.cvtColor(cells.repeat(30, axis=0).repeat(30, axis=1), cv2.COLOR_GRAY2RGBA)
    else:
        (row, column), half = np.array(photograph.shape[:2]) // 2, min(photograph.shape[:2]) // 3
        middle = photograph[row - half : row + half, column - half : column + half]
        small = cv2.resize(middle, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        drawing = cv2.cvtColor(small, cv2.COLOR_RGB2RGBA)
    return np.asarray(drawing)


def _run(kind: str, drawing: Pixels, film: Film, condition: str, quick: bool) -> list[Any]:
    """Follow the target for a second; then it goes, and comes back somewhere else."""
    settings = DetectorSettings(kind)
    is_picture = kind == "picture"
    detector = (
        PictureDetector(settings, drawing[..., :3]) if is_picture else make_detector(settings)
    )
    follower = Follower(detector)
    shots = list(film.shots(condition, 4 if quick else RATE + settings.confirm_frames))
    steps = []
    for index, shot in enumerate(shots):
        started = time.process_time()
        found = follower.follow(shot.rgb, index / RATE)
        steps.append((_error(found and found.centre, shot), time.process_time() - started))
    rows = [_row(kind, steps[settings.confirm_frames :])]
    now = len(shots) / RATE
    empty = [film.shot(now + each / RATE, condition, present=False) for each in range(3)]
    finds = [follower.follow(shot.rgb, now + each / RATE) for each, shot in enumerate(empty)]
    rows[0] |= {"false": sum(each is not None for each in finds), "found_again": False}
    for moment in now + _GONE + np.arange(_RETURN) / RATE:
        shot = film.shot(moment, condition)
        found = follower.follow(shot.rgb, moment)
        if _error(found and found.centre, shot) < _RIGHT * shot.rgb.shape[1]:
            rows[0]["found_again"] = True
            break
    if is_picture and hasattr(cv2, "TrackerCSRT_create") and shots[0].rgb.shape[1] == 640:
        rows.append(_row("CSRT", _csrt(shots)[settings.confirm_frames - 1 :]))
    return rows


def _csrt(shots: list[Shot]) -> list[tuple[float, float]]:
    """It is given the true box in the first frame."""
    tracker = cv2.TrackerCSRT_create()  # type: ignore[attr-defined]
    low, high = np.round(_truth(shots[0]).box + 0.5).astype(int)
    tracker.init(shots[0].rgb[..., ::-1].copy(), (*low.tolist(), *(high - low).tolist()))
    steps = []
    for shot in shots[1:]:
        bgr, started = shot.rgb[..., ::-1].copy(), time.process_time()
        seen, (left, top, width, height) = tracker.update(bgr)
        centre = (left + (width - 1) / 2, top + (height - 1) / 2) if seen else None
        steps.append((_error(centre, shot), time.process_time() - started))
    return steps


def _truth(shot: Shot) -> Detection:
    return Detection.from_corners(np.asarray(shot.corners))


def _error(centre: Any, shot: Shot) -> float:
    return math.nan if centre is None else math.dist(centre, _truth(shot).centre)


def _row(kind: str, steps: list[tuple[float, float]]) -> dict[str, Any]:
    seen = [step for step in steps if not math.isnan(step[0])]
    error, cost = np.sum(seen, axis=0) if seen else (0, 0)
    return {"kind": kind, "frames": len(steps), "seen": len(seen), "error": error, "cpu": cost}


def _summary(group: Sequence[report.Row]) -> dict[str, Any]:
    def total(column: str) -> float:
        return float(sum(row[column] for row in group))

    seen = total("seen") or math.nan
    summary = {
        "Kind": group[0]["kind"],
        "Film": f"{group[0]['condition']}, {group[0]['width']} wide",
        "Seen [%]": report.number(100 * total("seen") / total("frames")),
        "Centre error [pixels]": report.number(total("error") / seen, 2),
        "CPU when seen [ms]": report.number(1000 * total("cpu") / seen),
    }
    if "false" not in group[0]:  # CSRT does not look for what it has lost
        return summary
    return summary | {
        "Found again": f"{total('found_again'):.0f} of {len(group)}",
        "False finds": f"{total('false'):.0f}",
    }
