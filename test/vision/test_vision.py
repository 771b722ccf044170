import colorsys

import cv2
import numpy as np
import pytest

from rq_learning import InputError
from rq_learning.vision.detection import make_detector
from rq_learning.vision.frames import decode_compressed, decode_raw
from rq_learning.vision.settings import DetectorSettings

WIDTH, HEIGHT, CENTRE = 160, 120, (101.3, 40.6)


def scene(hue=0, brightness=1.0):
    rgb = np.full((HEIGHT, WIDTH, 3), 160.0 * brightness)
    down, across = np.mgrid[:HEIGHT, :WIDTH]
    colour = 255 * np.array(colorsys.hsv_to_rgb(hue / 360, 0.9, 0.9 * brightness))
    rgb[np.hypot(across - CENTRE[0], down - CENTRE[1]) < 11] = colour
    rgb[np.hypot(across - 20, down - 100) < 6] = colour  # a smaller distractor
    return rgb.astype(np.uint8)


def centre_in(rgb, **settings):
    found = make_detector(DetectorSettings(**settings)).find(rgb)
    return found and tuple(found.centre)


def encoded(rgb, encoding):
    if encoding.startswith("bayer"):
        channel = np.reshape(["rgb".index(letter) for letter in encoding[6:10]], (2, 2))
        return np.take_along_axis(rgb, np.tile(channel, (HEIGHT // 2, WIDTH // 2))[..., None], 2)
    if "yu" in encoding or "uy" in encoding:
        matrix = np.array([[66, 129, 25], [-38, -74, 112], [112, -94, -18]]) / 256
        y, u, v = np.moveaxis(rgb @ matrix.T + (16, 128, 128), -1, 0)
        chroma = np.where(np.arange(WIDTH) % 2, v, u)
        return np.dstack([y, chroma] if "yuy" in encoding else [chroma, y]).astype(np.uint8)
    rgba = np.dstack([rgb, np.full((HEIGHT, WIDTH), 255, np.uint8)])
    return rgba[..., ["rgba".index(letter) for letter in encoding[:-1]]]


@pytest.mark.parametrize("padding", [0, 8])
@pytest.mark.parametrize(
    "encoding",
    [
        *("rgb8", "bgr8", "rgba8", "bgra8", "yuv422_yuy2", "yuyv", "yuv422", "uyvy"),
        *("bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8"),
    ],
)
def test_every_encoding_gives_the_same_ball(encoding, padding):
    rows = np.pad(encoded(scene(), encoding).reshape(HEIGHT, -1), [(0, 0), (0, padding)])
    rgb = decode_raw(rows.tobytes(), encoding, WIDTH, HEIGHT, rows.shape[1])
    assert centre_in(rgb) == pytest.approx(CENTRE, abs=1)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_compressed_frames_give_the_same_ball_unless_cut_off(suffix):
    data = cv2.imencode(suffix, scene()[..., ::-1])[1].tobytes()
    assert centre_in(decode_compressed(data)) == pytest.approx(CENTRE, abs=1)
    for broken in (data[: len(data) // 2], b""):
        with pytest.raises(InputError, match="not a whole"):
            decode_compressed(broken)


@pytest.mark.parametrize("padding", [0, 8])
@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
def test_planar_frames_give_the_same_ball_whatever_their_step_counts(encoding, padding):
    matrix = np.array([[66, 129, 25], [-38, -74, 112], [112, -94, -18]]) / 256
    yuv = (scene() @ matrix.T + (16, 128, 128)).astype(np.uint8)
    shared = 1 if encoding == "nv24" else 2
    pairs = yuv[::shared, ::shared, [2, 1] if encoding == "nv21" else [1, 2]]
    planes = [(yuv[..., 0], padding), (pairs.reshape(len(pairs), -1), 2 * padding // shared)]
    data = b"".join(np.pad(plane, [(0, 0), (0, pad)]).tobytes() for plane, pad in planes)
    for step in (WIDTH + padding, len(data) // HEIGHT):
        rgb = decode_raw(data, encoding, WIDTH, HEIGHT, step)
        assert centre_in(rgb) == pytest.approx(CENTRE, abs=1)
    with pytest.raises(InputError, match="bytes of data"):
        decode_raw(data[:-1], encoding, WIDTH, HEIGHT, WIDTH + padding)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("encoding", ["rgb8", "bgra8", "bayer_grbg8"])
def test_sixteen_bit_frames_give_the_same_ball(encoding, order):
    data = (encoded(scene(), encoding).astype(int) << 8).astype(f"{order}u2").tobytes()
    step = len(data) // HEIGHT
    rgb = decode_raw(data, encoding.replace("8", "16"), WIDTH, HEIGHT, step, order == ">")
    assert centre_in(rgb) == pytest.approx(CENTRE, abs=1)


def test_grey_frames_keep_their_levels_and_depths_are_named():
    grey = scene()[..., 1]
    deep = grey.astype("<u2") << 8
    for rgb in (
        decode_raw(grey.tobytes(), "8UC1", WIDTH, HEIGHT, WIDTH),
        decode_raw(deep.tobytes(), "mono16", WIDTH, HEIGHT, 2 * WIDTH),
        decode_compressed(cv2.imencode(".png", deep)[1].tobytes()),
    ):
        np.testing.assert_array_equal(rgb, np.dstack([grey] * 3))
    with pytest.raises(InputError, match="holds depths"):
        decode_raw(deep.tobytes(), "16UC1", WIDTH, HEIGHT, 2 * WIDTH)


def test_a_frame_past_the_size_limit_is_refused():
    with pytest.raises(InputError, match="4096"):
        decode_raw(b"", "rgb8", 5000, 5000, 15000)


@pytest.mark.parametrize(("hue", "brightness"), [(0, 1), (358, 1), (2, 1), (358, 0.5)])
def test_red_is_found_to_a_fraction_of_a_pixel(hue, brightness):
    assert centre_in(scene(hue, brightness)) == pytest.approx(CENTRE, abs=0.15)


def test_only_the_chosen_hue_is_a_target():
    assert centre_in(scene(120)) is None
    assert centre_in(scene(120), hue=120) == pytest.approx(CENTRE, abs=0.15)


def test_only_the_chosen_aruco_marker_is_a_target():
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    draw = getattr(cv2.aruco, "generateImageMarker", None) or cv2.aruco.drawMarker
    rgb = np.full((240, 320, 3), 255, np.uint8)
    rgb[30:90, 200:260] = draw(dictionary, 7, 60)[..., None]
    rgb[130:220, 20:110] = draw(dictionary, 3, 90)[..., None]
    assert centre_in(rgb, target="ArUco", aruco_id=7) == pytest.approx((229.5, 59.5), abs=0.5)
    assert centre_in(rgb, target="aruco", aruco_id=8) is None
    assert centre_in(scene(), target="aruco") is None
    with pytest.raises(InputError, match="aruco_dictionary"):
        centre_in(rgb, target="aruco", aruco_dictionary="9x9")
