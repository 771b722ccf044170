import contextlib
import shutil
import sqlite3
import subprocess
import sys

import click
import gymnasium as gym
import numpy as np
import pytest
from click.testing import CliRunner
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

import rq_learning
from rq_learning.cli.__main__ import main
from rq_learning.learners.policy_keeper import PolicyKeeper
from rq_learning.runs.bag_steps import BagSteps
from rq_learning.runs.evaluation import tracking_score
from rq_learning.tracking.task import TRACKING


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    command = [sys.executable, "-m", "rq_learning.cli", *line.split()]
    return subprocess.run(command, capture_output=True, text=True)


def refusal(line):
    result = run(line)
    assert result.returncode != 0
    (message,) = result.stderr.splitlines()
    return message


def test_train_resumes_and_evaluate_scores_in_the_same_env(tmp_path):
    trained = run("train --steps 100 --seed 0 --env-set camera_yaw=2 --log log.csv")
    assert run("evaluate policy.npz").stdout == trained.stdout.splitlines(True)[-1]
    assert float(trained.stdout.splitlines()[-1].split()[2]) < 7
    assert (tmp_path / "log.csv").read_text().startswith("step,episode,return\n100,1,")
    resumed = run("train --steps 10").stdout
    assert "after 110 steps" in resumed
    assert f"as it was is in {next(tmp_path.glob('policy-before-run-*')).name}" in resumed


def test_train_takes_any_env_and_settings():
    bounds = "bounds=[[-2.4,-3,-0.21,-3],[2.4,3,0.21,3]]"
    result = run(f"train --env CartPole-v1 --algorithm Q --set {bounds} --set gamma=0.8 --steps 50")
    assert "Return:" in result.stdout, result.stderr
    assert rq_learning.load("policy.npz").settings.gamma == 0.8


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evaluate absent.npz", "absent.npz"),
        ("evaluate damaged.npz", "damaged"),
        ("evaluate other.npz --env ScaraTracking-v0", "the policy is for"),
        ("train --policy damaged.npz", "damaged"),
        ("train --policy other.npz --algorithm cq", "holds a q policy"),
        ("train --policy other.npz --log other.npz", "different files"),
        ("train --log other.npz", "holds a policy"),
        ("train --set gamma=", "name=value"),
        ("train --set gamma=&a[*a]", "gamma cannot be read"),
        ("train --env Nothing-v0", "Nothing"),
        ("train --set memry=1", "did you mean 'memory'"),
        ("train --steps -1", "--steps"),
        ("track --policy damaged.npz", "damaged"),
        ("track --no-sim --policy other.npz", "other spaces"),
        ("track --policy new.npz --log new.npz", "different files"),
        ("track --params absent.yaml", "absent.yaml"),
        ("track --algorithm magic", "algorithm must be one of"),
        ("track --no-sim --fast", "for the simulator"),
        ("track --video run.avi", ".gif or .mp4"),
    ],
)
def test_a_mistake_gets_one_line_and_overwrites_nothing(tmp_path, line, cause):
    rq_learning.TabularQ(gym.make("Pendulum-v1")).save("other.npz")
    (tmp_path / "damaged.npz").write_bytes((tmp_path / "other.npz").read_bytes()[:500])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cause in refusal(line)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def write_bag(folder, storage, command_topic="/velocity_controller/commands", packing="NONE"):
    """Record random moves as another program would: in real time, with the driver's commands."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    make = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    env, rng, nothing = gym.make(TRACKING), np.random.default_rng(0), np.empty(0)
    header = make["Header"](make["Time"](0, 0), "")
    bag = Writer(folder, version=8, storage_plugin=storage)
    bag.set_compression(CompressionMode[packing], CompressionFormat.ZSTD)
    with bag:

        def write(topic, time, message):
            if topic not in topics:
                topics[topic] = bag.add_connection(topic, message.__msgtype__, typestore=store)
            bag.write(
                topics[topic], int(time * 1e9), store.serialize_cdr(message, message.__msgtype__)
            )

        topics, now = {}, 1e9
        for episode in range(20):
            (observation, _), ended, now = env.reset(seed=episode), False, now + 5
            while not ended:
                names, action = ["dPx", "dPy", "theta1", "theta2"], rng.uniform(-0.3, 0.3, 2)
                seen = make["JointState"](
                    header, names, observation.astype(float), nothing, nothing
                )
                write("/tracking/features", now, seen)
                layout = make["MultiArrayLayout"]([], 0)
                write(command_topic, now + 0.001, make["Float64MultiArray"](layout, action))
                observation, _, lost, timed_out, _ = env.step(action)
                ended, now = lost or timed_out, now + 0.1


@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_a_bag_teaches_tracking_unless_it_is_truncated(tmp_path, storage):
    write_bag(tmp_path / "bag", storage)
    assert run("train --bag bag").returncode == 0
    error, lost = tracking_score(rq_learning.load("policy.npz"), gym.make(TRACKING), 3)
    assert (error < 8, lost) == (True, 0)
    (data,) = (tmp_path / "bag").glob("bag*")
    data.write_bytes(data.read_bytes()[: data.stat().st_size // 2])
    assert "truncated" in refusal("train --bag bag")


def steps_in(bag):
    return [step.reward for step in BagSteps(bag).steps(0.1) if step]


@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_a_bag_gives_the_same_steps_however_it_was_left(tmp_path, storage):
    bag = tmp_path / "bag"
    write_bag(bag, storage)
    whole, (data,) = steps_in(bag), bag.glob("bag*")
    assert len(whole) > 200
    assert steps_in(data) == steps_in(bag / "metadata.yaml") == whole
    for packing in ("FILE", "MESSAGE"):
        write_bag(tmp_path / packing, storage, packing=packing)
        assert steps_in(tmp_path / packing) == whole
    (bag / "metadata.yaml").unlink()
    (bag / f"bag_1{data.suffix}").touch()  # a split that had just begun
    assert steps_in(bag) == whole


def test_a_killed_recorders_mcap_gives_all_its_whole_chunks(tmp_path):
    write_bag(tmp_path / "bag", StoragePlugin.MCAP)
    whole, data = steps_in(tmp_path / "bag"), tmp_path / "bag" / "bag.mcap"
    (tmp_path / "bag" / "metadata.yaml").unlink()
    data.write_bytes(left := data.read_bytes()[:-5000])
    assert steps_in(tmp_path / "bag") == whole
    assert data.read_bytes() == left


def test_a_killed_recorders_database_gives_what_is_in_its_journal(tmp_path):
    write_bag(tmp_path / "bag", StoragePlugin.SQLITE3)
    whole = steps_in(tmp_path / "bag")
    (tmp_path / "bag" / "metadata.yaml").unlink()
    with contextlib.closing(sqlite3.connect("bag/bag.db3")) as database:
        database.executescript(
            "CREATE TEMP TABLE held AS SELECT * FROM messages; DELETE FROM messages;"
            "PRAGMA journal_mode=WAL; INSERT INTO messages SELECT * FROM held;"
        )
        shutil.copytree("bag", "killed")
    assert steps_in(tmp_path / "killed") == whole


@pytest.mark.parametrize("source", ["--steps 5", "--bag bag"])
def test_train_saves_beside_a_real_arms_policy(tmp_path, source):
    write_bag(tmp_path / "bag", StoragePlugin.MCAP)
    model = rq_learning.TabularQ(gym.make(TRACKING)).learn(3)
    real = PolicyKeeper(tmp_path / "arm.npz", real_arm=True)
    before = real.save(*model.saved()).read_bytes()
    real.release()
    assert "learned on a real arm" in run(f"train --policy arm.npz {source}").stdout
    assert (tmp_path / "arm.npz").read_bytes() == before
    (beside,) = tmp_path.glob("arm-*.npz")
    assert rq_learning.load(beside).num_timesteps > 3


def test_train_refuses_a_file_that_a_run_holds(tmp_path):
    holder = PolicyKeeper(tmp_path / "policy.npz", real_arm=False)
    holder.claim()
    assert "another run" in refusal("train --steps 5")


@pytest.mark.parametrize(
    ("path", "cause"), [("loop", "loop of symbolic links"), ("~nobody_here/a", "unknown user")]
)
def test_every_path_option_refuses_a_path_that_leads_nowhere(tmp_path, path, cause):
    (tmp_path / "loop").symlink_to("loop")
    lines = [
        [name, *(option.opts[:1] if option.opts[0].startswith("-") else []), path]
        for name in main.list_commands(None)
        for option in main.get_command(None, name).params
        if isinstance(option.type, click.Path)
    ]
    assert len(lines) >= 15
    for line in lines:
        (message,) = CliRunner().invoke(main, line).output.splitlines()
        assert cause in message, line


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert run("train --algorithm q --steps 100 --policy=~/a.npz --log=~/a.csv").returncode == 0
    assert run("plot ~/a.csv --out=~/a.svg").returncode == 0
    rq_learning.load("~/a.npz").save("~/b.npz")
    written = {path.name for path in (tmp_path / "home").glob("?.*")}
    assert written == {"a.npz", "a.csv", "a.svg", "b.npz"}


def test_a_bag_without_commands_says_what_it_has(tmp_path):
    write_bag(tmp_path / "bag", StoragePlugin.MCAP, "/other")
    assert "/commands; it has ['/other', '/tracking/features']" in refusal("train --bag bag")


def test_the_library_and_its_commands_import_no_ros():
    program = (
        "import sys, rq_learning, rq_learning.cli.train, rq_learning.cli.track;"
        "rq_learning.PlanningClusterQ; assert not {'rclpy', 'std_msgs'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


OWN_ENV = """
import gymnasium as gym
import numpy as np

class Tank(gym.Env):
    observation_space = action_space = gym.spaces.Box(-1, 1, (1,))

    def __init__(self, level=0.0, lasts=1e9):
        self.level, self.lasts = level, lasts

    def reset(self, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.lasts -= 1
        return np.zeros(1, np.float32), self.level if self.lasts >= 0 else np.nan, False, False, {}

gym.register("Tank-v0", Tank, max_episode_steps=10)
"""


def test_an_env_of_ones_own_keeps_its_options_and_its_fault_loses_nothing(tmp_path):
    (tmp_path / "tank.py").write_text(OWN_ENV)
    options = "--env tank:Tank-v0 --algorithm q --env-set level=2 --env-set lasts=25"
    assert "must be finite" in refusal(f"train {options}")
    assert rq_learning.load("policy.npz").num_timesteps == 25
    assert "--env MODULE:Tank-v0" in refusal("evaluate policy.npz")
    assert "Return: 20.00" in run("evaluate policy.npz --env tank:Tank-v0 --episodes 2").stdout
