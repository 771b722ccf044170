"""Any object with some texture as the target, given a picture of it."""

import math
from collections.abc import Iterable

from rq_learning.arrays import Floats, Pixels
from rq_learning.errors import InputError
from rq_learning.paths import user_path
from rq_learning.vision.detection import Detection, Detector, distinct
from rq_learning.vision.guesses import Keypoints, Thumbnail
from rq_learning.vision.image_file import read_image
from rq_learning.vision.pyramid import Pyramid
from rq_learning.vision.settings import DetectorSettings
from rq_learning.vision.template import Template

MIN_SIDE = 24  # [pixels]
_MAX_ASPECT = 8
_NEAR = 0.2  # of the frame's longer side


class PictureDetector(Detector):
    """Finds `picture`, or else what is in `target_image`. The corners are the picture's."""

    def __init__(
        self,
        settings: DetectorSettings,
        picture: Pixels | None = None,
        seen_at: Floats | None = None,
    ) -> None:
        super().__init__(settings)
        name = "the selection" if picture is not None else settings.target_image
        if picture is None:
            if settings.target_image is None:
                raise InputError("target picture needs target_image, a file that shows the object")
            picture = read_image(user_path(settings.target_image))
        pyramid = Pyramid(picture)
        try:
            _check_shape(*pyramid.size)
            self._template = Template(pyramid)
        except InputError as error:
            raise InputError(f"cannot follow {name}: {error}") from None
        self._thumbnail, self._keypoints = Thumbnail(pyramid), Keypoints(pyramid)
        self._last = seen_at  # its corners

    def search(self, rgb: Pixels) -> list[Detection]:
        frame = Pyramid(rgb)
        if self._last is not None:
            centred = self._last - self._last.mean(axis=0) + frame.size / 2
            as_before = self._thumbnail.guesses(frame, centred, 0.55 * frame.size.max())
            if found := self._confirmed(frame, [self._last, *as_before]):
                return found
        return self._confirmed(frame, self._keypoints.guesses(frame))

    def near(self, rgb: Pixels, expected: Detection) -> Detection | None:
        frame = Pyramid(rgb)
        found = self._confirmed(frame, [expected.outline]) or self._confirmed(
            frame, self._thumbnail.guesses(frame, expected.outline, _NEAR * frame.size.max())
        )
        return min(found, key=lambda each: math.dist(each.centre, expected.centre), default=None)

    def _confirmed(self, frame: Pyramid, guesses: Iterable[Floats]) -> list[Detection]:
        """Return the guesses that hold, the best first. A pattern also fits itself, shifted."""
        held = filter(None, (self._template.aligned(frame, guess) for guess in guesses))
        ranked = sorted(held, key=lambda each: -each.share)
        if ranked:
            self._last = ranked[0].corners
        return distinct(Detection.from_corners(each.corners) for each in ranked)


def _check_shape(width: int, height: int) -> None:
    if min(width, height) < MIN_SIDE:
        raise InputError(f"it is {width}×{height} pixels, and each side needs {MIN_SIDE} or more")
    if max(width, height) > _MAX_ASPECT * min(width, height):
        raise InputError(f"at {width}×{height} it is over {_MAX_ASPECT} times as long as wide")
