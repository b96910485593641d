"""Lip features of a filmed speaker, from the folder that VYMOVA_DATA names."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from vymova.errors import VymovaError
from vymova.features.audio import read_sound
from vymova.features.lips import lips_from_video

DATA = Path(os.environ.get("VYMOVA_DATA", ""))
GRID, MODEL = DATA / "grid", DATA / "face-models" / "face_landmarker.task"
VIDEO = GRID / "video" / "bbiz1s.mpg"
FIRST, COUNT = 25, 8  # frames in which the lips move

pytestmark = pytest.mark.skipif(
    "VYMOVA_DATA" not in os.environ or not (GRID.is_dir() and MODEL.is_file()),
    reason="VYMOVA_DATA does not name a folder with grid/ and face-models/",
)
lips = partial(lips_from_video, face_model=MODEL)


@pytest.fixture(scope="module")
def whole():
    return lips(VIDEO)


@pytest.fixture(scope="module")
def faces():
    with av.open(VIDEO) as file:
        frames = itertools.islice(file.decode(video=0), FIRST, FIRST + COUNT)
        return [each.to_ndarray(format="rgb24") for each in frames]


def film(path, images, *, rate=25, turn=0, is_mirrored=False, stretch=1):
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate, options={"crf": "12", "preset": "ultrafast"})
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.sample_aspect_ratio, stream.cctx.thread_count = Fraction(stretch), 1
        stream.set_display_rotation(turn, hflip=is_mirrored)
        for image in images:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image.copy(), "rgb24")))
        file.mux(stream.encode())
    return path


def scene(*placed, height=720, width=1280):
    image = np.full((height, width, 3), 90, np.uint8)
    for face, x, y in placed:
        image[y : y + face.shape[0], x : x + face.shape[1]] = face
    return image


def assert_alike(rows, whole, tolerance=0.06):
    expected = whole[FIRST : FIRST + COUNT]
    assert rows[:, 1:4] == pytest.approx(expected[:, 1:4], abs=tolerance / 2)
    assert abs(rows[:, 4:] - expected[:, 4:]).mean() < tolerance


def test_features_match_the_corpus(whole):
    names = ["bbiz1s", "lrie1a", "srwczp"]
    ours = np.vstack([whole, *(lips(GRID / "video" / f"{name}.mpg") for name in names[1:])])
    with np.load(GRID / "lips.npz") as stored:
        theirs = np.vstack([stored[name] for name in names])
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert ours[:, 0] == pytest.approx(theirs[:, 0])
    agreement = np.diag(np.corrcoef(ours.T, theirs.T), 24)
    assert (agreement[1:4] > [0.9, 0.55, 0.9]).all()
    assert agreement[4:].min() > 0.4  # a wrong order or sign would fall far lower
    assert agreement[4:].mean() > 0.85
    # The corpus was measured with an older mesh network, which opens the lips half as wide.
    spread = ours.std(axis=0) / theirs.std(axis=0)
    assert spread[1:4] == pytest.approx([2.1, 1.3, 2.3], rel=0.15)
    assert spread[4:] == pytest.approx(1, abs=0.3)
    bias = (ours - theirs).mean(axis=0)
    assert abs(bias[1:4]).max() < 0.04
    assert (abs(bias[4:]) < 1.5 * theirs.std(axis=0)[4:]).all()


def test_sound_lines_up_with_the_corpus():
    ours = read_sound(VIDEO).at_rate(16000)
    theirs = read_sound(GRID / "audio" / "bbiz1s.flac").samples
    assert abs(len(ours) - len(theirs)) <= 1
    assert np.corrcoef(ours[:47000], theirs[:47000])[0, 1] > 0.999


def test_a_segment_keeps_the_times_of_the_file(whole):
    part = lips(VIDEO, FIRST / 25, (FIRST + COUNT) / 25)
    assert np.array_equal(part[:, 0], whole[FIRST : FIRST + COUNT, 0])
    assert_alike(part, whole, 0.03)
    with pytest.raises(VymovaError, match=r"no frames from 9\.00 s on"):
        lips(VIDEO, 9)


def test_threads_and_earlier_calls_change_nothing(whole):
    with ThreadPoolExecutor(3) as pool:
        for rows in pool.map(partial(lips, VIDEO, 0), [0.2, 0.3, 0.4]):
            assert np.array_equal(rows, whole[: len(rows)])
    assert cv2.getNumThreads() == 1


@pytest.mark.parametrize(
    ("turn", "is_mirrored"), [(90, False), (180, False), (-90, False), (0, True), (90, True)]
)
def test_a_phone_held_any_way_up(tmp_path, faces, whole, turn, is_mirrored):
    stored = [np.rot90(face, -turn // 90) for face in faces]
    assert_alike(lips(film(tmp_path / "a.mp4", stored, turn=turn, is_mirrored=is_mirrored)), whole)


def test_pixels_that_are_not_square(tmp_path, faces, whole):
    squeezed = [cv2.resize(face, (240, 288), interpolation=cv2.INTER_AREA) for face in faces]
    assert_alike(lips(film(tmp_path / "a.mp4", squeezed, stretch=1.5)), whole)


def test_a_small_face_in_a_corner(tmp_path, faces, whole):
    small = [cv2.resize(face, (180, 144), interpolation=cv2.INTER_AREA) for face in faces]
    images = [scene((face, 1730, 20), height=1080, width=1920) for face in small]
    assert_alike(lips(film(tmp_path / "a.mp4", images)), whole, 0.1)


def test_a_face_that_leaves_and_comes_back_elsewhere(tmp_path, faces):
    here, there = (scene((faces[0], x, 0), height=288, width=720) for x in (0, 360))
    images = [here] * 2 + [scene(height=288, width=720)] * 3 + [there] * 4
    rows = lips(film(tmp_path / "a.mp4", images))
    assert np.isnan(rows[2:5, 1:]).all()
    assert np.isfinite(rows[[0, 1, -2, -1]]).all()


def test_the_largest_face_is_kept_and_taken_back(tmp_path, faces, whole):
    other = (cv2.resize(faces[0][..., ::-1], (240, 192)), 20, 40)
    both = [scene(other, (face, 340, 0), height=288, width=720) for face in faces]
    images = both + [scene(other, height=288, width=720)] * 2 + [both[0]] * 8 + both
    rows = lips(film(tmp_path / "a.mp4", images, rate=8))
    assert_alike(rows[:COUNT], whole)
    assert_alike(rows[-COUNT:], whole)


def test_no_face_gives_only_times(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (3, 48, 64, 3), np.uint8)
    rows = lips(film(tmp_path / "a.mp4", noise))
    assert rows[:, 0] == pytest.approx([0.02, 0.06, 0.1])
    assert np.isnan(rows[:, 1:]).all()
