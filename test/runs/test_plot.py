"""`rq-learning plot` draws every learner's policy and every log, and refuses the rest clearly."""

import gymnasium as gym
import numpy as np
import pytest
from click.testing import CliRunner
from gymnasium.spaces import Box, Discrete
from matplotlib.image import imread

from rq_learning import InputError
from rq_learning.cli.__main__ import main
from rq_learning.learners.catalogue import ALGORITHMS, learner_class
from rq_learning.learners.spaces import Spaces
from rq_learning.runs.plots import policy_slice
from rq_learning.runs.plots.log import log_figure
from rq_learning.runs.plots.log_file import read_log
from rq_learning.runs.plots.policy import policy_figure
from rq_learning.runs.plots.policy_slice import PolicySlice

TRACK_HEADER = (
    "step,time,error_mm,seen,dpx,dpy,theta1,theta2,command1,command2,tip_x,tip_y,target_x,target_y"
)


@pytest.fixture(autouse=True)
def coarse(monkeypatch):
    monkeypatch.setattr(policy_slice, "RESOLUTION", 15)


def plot(*arguments):
    return CliRunner().invoke(main, ["plot", *map(str, arguments)])


def titles(figure):
    return [axes.get_title("left") for axes in figure.axes if axes.get_title("left")]


def log_of(tmp_path, text):
    path = tmp_path / "run.csv"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_policy_is_drawn(tmp_path, algorithm):
    model = learner_class(algorithm)(gym.make("rq_learning/ScaraTracking-v0"), seed=0).learn(60)
    model.save(tmp_path / "arm.npz")
    result = plot(tmp_path / "arm.npz", "--axes", 0, 2, "--at", 1, 0.01)
    assert result.exit_code == 0, result.output
    assert imread(tmp_path / "arm.png").std() > 0.1
    result = plot(tmp_path / "arm.npz", "--out", tmp_path / "arm.svg")
    assert result.exit_code == 0, result.output
    assert "move a target there" in (tmp_path / "arm.svg").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "joint2 [rad]"),
        (["--robot", "xarm6"], "y [m]"),
        (["--robot", "scara"], "are not those of scara"),
        (["--robot", "xarm6", "--axes", 0, 1], "needs no --robot"),
    ],
)
def test_a_run_s_policy_is_drawn_over_the_workspace_of_the_arm_it_is_told(tmp_path, options, words):
    env = gym.make("rq_learning/ArmTracking-v0", robot="xarm6")
    model = learner_class("cq-plan")(env, seed=0, **env.unwrapped.task.hints)
    model.env_arguments = None  # as from a run
    model.save(tmp_path / "arm.npz")
    result = plot(tmp_path / "arm.npz", "--out", tmp_path / "arm.svg", *options)
    assert words in (result.output if result.exit_code else (tmp_path / "arm.svg").read_text())


def test_a_slice_samples_the_plane_that_was_asked_for():
    model = learner_class("q")(Spaces(Box(0, np.float32([1, 15, 30])), Discrete(2)))
    seen = PolicySlice(model, (2, 1), {0: 0.25}).sampled(lambda observation: observation)
    assert seen[0, 0] == pytest.approx([0.25, 0.5, 1])
    assert seen[3, 14] == pytest.approx([0.25, 3.5, 29])


@pytest.mark.parametrize(
    ("dimensions", "actions", "expected"),
    [
        (1, Box(-1, 1, (2,)), ["Action 0 of 2", "Action 1 of 2"]),
        (2, Discrete(3, start=-1), ["Action"]),
        (3, Box(0, 1, (1,)), ["Action"]),
    ],
)
def test_untrained_policies_of_other_shapes(dimensions, actions, expected):
    model = learner_class("q")(Spaces(Box(-1, 1, (dimensions,)), actions))
    assert titles(policy_figure(PolicySlice(model, None, {})))[2:] == expected


@pytest.mark.parametrize(
    ("axes", "fixed", "message"),
    [
        ((0, 3), {}, "0 to 2, not 3"),
        ((1, 1), {}, "must differ"),
        (None, {0: 0.0}, "must differ"),
        (None, {2: float("nan")}, "runs from -1 to 1"),
    ],
)
def test_a_bad_slice_is_refused(axes, fixed, message):
    model = learner_class("q")(Spaces(Box(-1, 1, (3,)), Discrete(2)))
    with pytest.raises(InputError, match=message):
        PolicySlice(model, axes, fixed)


@pytest.mark.parametrize(
    ("truth", "panel"), [("0.1,0.3,0.1,0.31", "The last 0.15 s"), (",,,", "Joints")]
)
def test_a_tracking_log_shows_trails_or_else_joints(tmp_path, truth, panel):
    cells = ["50,1,0.03,0.04", ",0,,", "4,1,0.004,0", "6,1,0,0.006"]
    rows = [f"{i},{i / 10},{seen},1,1,0,0,{truth}" for i, seen in enumerate(cells)]
    error, _, last = titles(
        log_figure(read_log(log_of(tmp_path, "\n".join([TRACK_HEADER, *rows]))))
    )
    assert "5.0 mm" in error
    assert last == panel


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffstep,episode,return,$\\odd{$\r\n100,1,-3,1\r\n\r\n200,2,inf,\r\n300,",
        f"{TRACK_HEADER}\n0,0,,0,,,1,1,0,0,,,,\n",
    ],
)
def test_logs_as_spreadsheets_and_killed_runs_leave_them(tmp_path, text):
    assert plot(log_of(tmp_path, text), "--out", tmp_path / "run.svg").exit_code == 0
    assert "</svg>" in (tmp_path / "run.svg").read_text()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "headed 'step'"),
        ("step,return\n", [], "no rows"),
        ("step,return\n1,high\n", [], "line 2"),
        ("step,return\n1\n2,3\n", [], "line 2: 1 cells under 2"),
        ('step,return\n"1,000",2\n', [], "line 2: step is '1,000', and a comma"),
        ("step;return\n1.000;2,5\n", [], "may group thousands"),
        ("step,return\n1,2\n2,#DIV/0!\n", [], "line 3: return"),
        ("step,return,Return\n1,2,3\n", [], "same heading"),
        ("step,episode\n1,1\n", [], "columns to draw"),
        ("PK, and no archive", [], "damaged"),
        ("step,return\n1,2\n", ["--axes", 0, 1], "for a policy"),
        ("step,return\n1,2\n", ["--out", "run.csv"], "overwrite"),
        ("step,return\n1,2\n", ["--out", "run.doc"], "picture format"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, text, options, message):
    monkeypatch.chdir(tmp_path)
    result = plot(log_of(tmp_path, text), *options)
    assert result.exit_code == 1
    assert message in result.output
    assert len(result.output.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["run.csv"]


@pytest.mark.parametrize(
    "text",
    [
        "step;error;seen\r\n0;1,5;1\r\n1;1,234;0\r\n;;\r\n",
        'step,error,seen\n0,"1,5",TRUE\n1,"1,234",FALSE\n',
        "step\terror\tseen\n0\t1.5\t1\n1\t1.234E+00\t0\n",
        'sep=,\nRun 3,,\n\n"Step","Error ","Seen",,\n0,1.5,1,,\n1,1.234,0,,\n',
        'step,error,seen,my remarks\n0,1.5,1,"good, so far"\n1,1.234,0,\n',
        ",seen,step,error\n0,0,1,1.234\n1,1,0,1.5\n",
    ],
)
def test_a_log_that_a_spreadsheet_saved_again_holds_the_same_numbers(tmp_path, text):
    columns = {name: list(cells) for name, cells in read_log(log_of(tmp_path, text)).items()}
    assert np.isnan(columns.pop("my_remarks", np.nan)).all()
    assert columns == {"step": [0, 1], "error": [1.5, 1.234], "seen": [1, 0]}


def test_a_long_log_is_drawn_with_few_points_and_keeps_its_peak():
    log = dict.fromkeys(TRACK_HEADER.split(","), np.random.default_rng(0).random(360_000))
    log |= {"time": np.arange(360_000) / 10, "error_mm": log["time"].copy()}
    log["error_mm"][123_457] = 90
    top = log_figure(log).axes[0]
    (band,) = top.collections[0].get_paths()
    assert band.vertices[:, 1].max() == 90
    assert len(band.vertices) + len(top.lines[0].get_xdata()) < 10_000
