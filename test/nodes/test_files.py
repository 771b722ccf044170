"""What a run writes: on a slow disk, and when it is killed."""

import sys

from harness import wait_for_motion, wait_until
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

import rq_learning

# The learner node, on a disk that finishes no write while the file `stalled` exists.
LEARNER_ON_A_SLOW_DISK = """
import os, pathlib, time
from rq_learning.nodes import learner

def stalled_sync(descriptor, sync=os.fsync):
    pathlib.Path("writing").touch()
    while os.path.exists("stalled"):
        time.sleep(0.01)
    sync(descriptor)

os.fsync = stalled_sync
learner.main()
"""


def test_the_learner_keeps_commanding_while_save_and_reset_wait_for_the_disk(lab):
    lab.track("--part", "robot")
    simulation = f"{lab.namespace}/sim"
    parameters = ("simulated:=true", "policy:=arm.npz", "save_period:=1000.0")
    arguments = ["-r", f"__ns:={simulation}", *(w for each in parameters for w in ("-p", each))]
    lab.start(sys.executable, "-c", LEARNER_ON_A_SLOW_DISK, "--ros-args", *arguments)
    lab.callback((lab.folder / "stalled").unlink, missing_ok=True)
    commands = lab.listen(JointState, "sim/tracking/joint_velocities")
    wait_until(lambda: sum(any(each.velocity) for each in list(commands)) > 5)
    for service in ("save", "reset"):
        client = lab.probe.create_client(Trigger, f"sim/learner/{service}")
        wait_until(client.service_is_ready)
        assert lab.call("sim/learner/resume").success  # replies now find their way
        (lab.folder / "writing").unlink(missing_ok=True)
        (lab.folder / "stalled").touch()
        answer = client.call_async(Trigger.Request())
        wait_until((lab.folder / "writing").exists)
        commands.clear()
        wait_until(lambda: len(commands) > 10)
        assert not answer.done()
        (lab.folder / "stalled").unlink()
        wait_until(answer.done)
        written = answer.result().message.split()[-1]
        assert rq_learning.load(lab.folder / written).num_timesteps > 0


def recorded(folder):
    with AnyReader([folder]) as bag:
        return {each.topic: len(list(bag.messages([each]))) for each in bag.connections}


def test_a_killed_run_leaves_a_bag_that_teaches_and_whose_topics_nobody_hears(lab):
    arm = lab.arm()
    run = lab.track_real("--enable", "--record", "bag", "--log", "run.csv")
    wait_for_motion(arm)
    heard = lab.listen(JointState, "tracking/joint_velocities")
    wait_until(lambda: len(heard) > 40)
    live = {topic for topic, _ in lab.probe.get_topic_names_and_types()}
    steps, log = len(heard), lab.folder / "run.csv"
    wait_until(lambda: len(log.read_text().splitlines()) > steps + 15)
    run.family()
    run.popen.kill()
    wait_until(lambda: not run.survivors())

    counts = recorded(lab.folder / "bag")
    assert counts[f"/recorded{lab.namespace}/tracking/joint_velocities"] >= steps
    assert len(counts) == 6
    assert not live & counts.keys()
    train = (*lab.command, "train", "--bag", "bag", "--namespace", lab.namespace)
    wrong = lab.start(*train, "--env-set", "half_view=0.2")
    assert (wrong.wait(), "recorded with half_view 0.133" in wrong.output) == (1, True)
    assert lab.start(*train).wait() == 0
    assert rq_learning.load(lab.folder / "policy.npz").num_timesteps > steps / 2
