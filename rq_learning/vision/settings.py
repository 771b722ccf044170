"""What the target looks like. It is apart from the detectors, so that it needs no OpenCV."""

from dataclasses import dataclass

from rq_learning.settings import Settings, setting

# Each value of `target` that reads frames, and its class in this folder.
DETECTORS = {
    "colour": "colour:ColourDetector",
    "color": "colour:ColourDetector",
    "aruco": "aruco:ArucoDetector",
    "picture": "picture:PictureDetector",
}


@dataclass(frozen=True)
class DetectorSettings(Settings):
    """What to follow, and how firmly."""

    target: str = setting("colour", "What to follow", choices=(*DETECTORS, "topic"))
    hue: float = setting(0.0, "The target's hue [°]: 0 red, 120 green, 240 blue", 0, 360)
    hue_tolerance: float | None = setting(
        None, "Hues this far either side count too [°]; unset: 16, but red takes no orange", 1, 90
    )
    min_saturation: float | None = setting(
        None, "Paler pixels are not the target; unset: 0.45, or 0.55 for red", 0, 1
    )
    min_brightness: float = setting(0.15, "Darker pixels are not the target", 0, 1)
    min_area: float = setting(0.0002, "Smaller shares of the image are not the target", 0, 0.5)
    aruco_dictionary: str = setting("DICT_4X4_50", "One of OpenCV's ArUco or AprilTag families")
    aruco_id: int = setting(0, "The marker to follow", 0, 9999)
    target_image: str | None = setting(None, "For picture: a file that shows just the object")
    select_size: float = setting(0.3, "A selection's share of the image's shorter side", 0.05, 1)
    target_topic: str = setting("target", "For topic: where your detector publishes pixels")
    target_class: str | int | None = setting(None, "The class_id to follow there; unset: any")
    confirm_frames: int = setting(3, "A new target must be seen in this many frames running", 1, 60)
    lock_timeout: float = setting(
        2.0, "No other is taken for a hidden target this long [s]", 0, 3600
    )
