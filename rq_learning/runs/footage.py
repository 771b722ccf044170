"""The frames of a photograph, a video or a bag, each with its time [s]."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.vision.frames import check_size, decode_compressed, decode_raw
from rq_learning.vision.image_file import SUFFIXES, read_image

_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_USUAL_RATE = 30.0  # [Hz] of a video that does not say


def is_photograph(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def footage(path: Path, topic: str = "") -> Iterator[tuple[float, Pixels]]:
    """Yield each frame. Of a bag's image topics, the one that ends in `topic` is read."""
    if is_photograph(path):
        yield 0.0, read_image(path)
    elif path.is_dir() or path.suffix in (".mcap", ".db3", ".yaml"):
        yield from _bag_frames(path, topic)
    else:
        yield from _video_frames(path)


def _video_frames(path: Path) -> Iterator[tuple[float, Pixels]]:
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # it would add its own lines to ours
    video = cv2.VideoCapture(str(path.resolve()))
    rate = video.get(cv2.CAP_PROP_FPS)
    try:
        for index in itertools.count():
            read, bgr = video.read()
            if not read:
                break
            check_size(bgr.shape[1], bgr.shape[0])
            rgb = np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)
            yield index / (rate if 1 <= rate <= 1000 else _USUAL_RATE), rgb
    finally:
        video.release()
    if index == 0:
        raise InputError(f"{path} is not a photograph, a video or a bag that can be read")


def _bag_frames(path: Path, topic: str) -> Iterator[tuple[float, Pixels]]:
    # Only a bag needs rosbags, which a ROS workspace may lack.
    from rosbags.typesys import Stores, get_typestore

    from rq_learning.runs.bag_files import opened_bag

    types = get_typestore(Stores.ROS2_HUMBLE)
    try:
        with opened_bag(path) as readers:
            kinds = {each.topic: each.msgtype for one in readers for each in one.connections}
            images = sorted(name for name, kind in kinds.items() if kind in (_RAW, _COMPRESSED))
            chosen = _camera_among(images, topic, path)
            for reader in readers:
                wanted = [each for each in reader.connections if each.topic == chosen]
                for connection, time, data in reader.messages(wanted) if wanted else ():
                    yield time / 1e9, _decoded(types.deserialize_cdr(data, connection.msgtype))
    except InputError:
        raise
    except Exception as error:  # a cut-off bag fails deep in whichever storage library reads it
        reason = " ".join(str(error).split())
        raise InputError(f"{path} is truncated, damaged or not a bag ({reason})") from error


def _camera_among(images: list[str], topic: str, path: Path) -> str:
    ending = "/" + topic.strip("/")
    exact = [name for name in images if name == ending]
    named = [name for name in images if name.endswith((ending, f"{ending}/compressed"))]
    for matching in (exact, named, images):
        if len(matching) == 1:
            return matching[0]
    if not images:
        raise InputError(f"{path} holds no images; record the camera's topic with ros2 bag record")
    raise InputError(f"{path} has several image topics; set image_topic to one of {images}")


def _decoded(frame: Any) -> Pixels:
    if not hasattr(frame, "encoding"):
        return decode_compressed(frame.data)
    return decode_raw(
        frame.data, frame.encoding, frame.width, frame.height, frame.step, bool(frame.is_bigendian)
    )
