"""The robot's part and the learner on two hosts: network namespaces joined by one cable."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from harness import Lab, wait_for_motion, wait_until
from stalls import StalledMachineError, assert_stops_in_time

STALLED = 75  # an exit status
ADDRESSES = {"robot": "10.77.0.1", "desk": "10.77.0.2"}


def ip(line, check=True):
    return subprocess.run(["ip", *line.split()], check=check, capture_output=True)


def on(host, peer):
    """Return the command prefix for a host whose DDS knows one peer and uses no multicast."""
    return ["ip", "netns", "exec", host, "env", f"ROS_STATIC_PEERS={ADDRESSES[peer]}"]


@pytest.fixture
def hosts():
    names = {role: f"rq_{role}_{os.getpid()}" for role in ADDRESSES}
    try:
        if not shutil.which("ip") or any(
            ip(f"netns add {n}", False).returncode for n in names.values()
        ):
            pytest.skip("making network namespaces needs iproute2 and root")
        ip(f"-n {names['robot']} link add cable type veth peer name cable netns {names['desk']}")
        for role, name in names.items():
            ip(f"-n {name} address add {ADDRESSES[role]}/24 dev cable")
            ip(f"-n {name} link set cable up")
            ip(f"-n {name} link set lo up")
        yield names
    finally:
        for name in names.values() if shutil.which("ip") else ():
            ip(f"netns delete {name}", False)


def test_the_parts_meet_over_the_network_and_a_cut_stops_the_arm(hosts, lab):
    command = [*on(hosts["robot"], "desk"), sys.executable, __file__, hosts["desk"], lab.folder]
    lab.real_time = True
    ip(f"-n {hosts['desk']} link set cable up")
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == STALLED:
        raise StalledMachineError("the stop was late by less than the machine lost")
    assert result.returncode == 0, result.stderr


def scenario_on_the_robot(desk, folder):
    with Lab(folder) as lab:
        arm = lab.arm()
        robot = lab.track_real("--enable", "--part", "robot")
        learner = ["track", "--no-sim", "--part", "learner", "--namespace", lab.namespace]
        lab.start(*on(desk, "robot"), *lab.command, *learner, "--params", lab.parameter_file)
        wait_for_motion(arm)
        time.sleep(6)
        assert "learner" not in robot.family()
        assert arm.camera.mean_error_mm(4, 6) < 30
        try:
            assert_stops_in_time(lab, arm, lambda: ip(f"-n {desk} link set cable down"), 1)
        except StalledMachineError:
            sys.exit(STALLED)
        ip(f"-n {desk} link set cable up")
        wait_until(lambda: lab.status("learner")["state"] == "holding")
        assert not arm.command.any()
        assert lab.call("guard/enable").success
        wait_for_motion(arm)


if __name__ == "__main__":
    scenario_on_the_robot(*sys.argv[1:])
