"""What the target looks like. It is apart from the detectors, so that it needs no OpenCV."""

from dataclasses import dataclass

from rq_learning.settings import Settings, setting

# Each value of `target`, and its class in this folder.
DETECTORS = {
    "colour": "colour:ColourDetector",
    "color": "colour:ColourDetector",
    "aruco": "aruco:ArucoDetector",
}


@dataclass(frozen=True)
class DetectorSettings(Settings):
    """A patch of colour, or an ArUco marker."""

    target: str = setting("colour", "What to follow", choices=tuple(DETECTORS))
    hue: float = setting(0.0, "The target's hue [°]: 0 red, 120 green, 240 blue", 0, 360)
    hue_tolerance: float = setting(16.0, "Hues this far either side count too [°]", 1, 90)
    min_saturation: float = setting(0.45, "Paler pixels are not the target", 0, 1)
    min_brightness: float = setting(0.15, "Darker pixels are not the target", 0, 1)
    min_area: float = setting(0.0002, "Smaller shares of the image are not the target", 0, 0.5)
    aruco_dictionary: str = setting("DICT_4X4_50", "One of OpenCV's ArUco dictionaries")
    aruco_id: int = setting(0, "The marker to follow", 0, 9999)
