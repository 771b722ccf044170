"""A film keeps the arm in the frame, and plays in a browser."""

from contextlib import closing

import cv2
import numpy as np
import pytest

from rq_learning.runs.bystander import Bystander
from rq_learning.runs.video_file import write_mp4
from rq_learning.runs.view.simulated import TableArm
from rq_learning.sim.rig import Rig
from rq_learning.sim.world import World


def test_an_mp4_has_a_codec_that_browsers_play(tmp_path, capfd):
    path = tmp_path / "run.mp4"
    write_mp4((np.full((48, 64, 3), shade, np.uint8) for shade in range(5)), 0.1, path)
    assert b"avcC" in path.read_bytes() or b"vpcC" in path.read_bytes()
    assert cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT) == 5
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("lengths", [(0.3, 0.25), (1.0, 0.9)])
def test_the_whole_arm_is_in_the_frame_wherever_it_goes(lengths):
    rig, size = Rig(link_lengths=lengths), (448, 384)
    arm = TableArm(rig)
    points = np.concatenate([arm.skeleton(np.array([turn, 0])) for turn in np.linspace(-0.5, 3.6)])
    with closing(World(rig)) as world:
        shares = Bystander(world, points, size).pixels(points) / size
    assert 0.35 < np.abs(shares - 0.5).max() < 0.49
