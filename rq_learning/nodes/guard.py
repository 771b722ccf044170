"""The `guard` node: the only one that talks to the motors."""

import math
import os
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from rq_learning.arrays import Floats
from rq_learning.graph import topics
from rq_learning.graph.parameters import GuardSettings
from rq_learning.graph.udp_only import keep_to_udp
from rq_learning.nodes import messages
from rq_learning.nodes.arm_limits import ArmLimits
from rq_learning.nodes.base import LATCHED, GraphNode
from rq_learning.nodes.controller_link import DISCOVERY_TIME
from rq_learning.nodes.joint_states import JointStates
from rq_learning.nodes.outputs import output_class
from rq_learning.nodes.outputs.base import TICK
from rq_learning.nodes.process import run
from rq_learning.nodes.watchdog import WatchdogLink
from rq_learning.safety.fault import Fault
from rq_learning.safety.governor import Governor
from rq_learning.safety.interlock import STOP_CALLED, Interlock
from rq_learning.safety.readings import JumpCheck

_STATE_AGE = 1.5  # [s] that news of the controller's state may take
_DELIVERY_TIME = 0.1  # [s] for the last command to leave before the process does


class Guard(GraphNode[GuardSettings]):
    """Passes the learner's velocities on within the limits, and stops the arm whenever in doubt."""

    def __init__(self) -> None:
        super().__init__("guard", GuardSettings)
        settings = self.settings
        self._governor: Governor | None = None  # once the arm and its limits are found
        self._fault: Fault | None = None
        self._wanted = np.zeros(len(settings.joints))
        self._unanswered: Any = None
        self._state = topics.WAITING
        self._found_at = math.inf
        self._last_tick = self._last_stamp = -math.inf
        self._jumps = JumpCheck()
        self._arm = ArmLimits(self, self._on_limits)
        self._joints = JointStates(
            self, self._answer_lock_step, None if settings.lock_step else self._on_reading
        )
        self._output = output_class(settings.interface)(self, self._joints, self._arm.described)
        self._watchdog = None
        inputs = ["joint states", "commands", "controller"]
        if self._output.needs_watchdog and not settings.simulated:
            inputs.append("the watchdog's link")
            self._watchdog = WatchdogLink(
                self.get_namespace(), settings.interface, self._output.link.topic, settings.timeout
            )
        # Nothing else comes from `track`, so its freeze would go unnoticed until it is discovered.
        self._monitor = None if settings.simulated else os.environ.get(topics.MONITOR_VARIABLE)
        if self._monitor:
            inputs.append(self._monitor)
        latching = not settings.simulated
        self._interlock = Interlock(inputs, settings.timeout, settings.enable, latching)
        self._limits = self.create_publisher(Float64MultiArray, topics.LIMITS, LATCHED)
        self.create_subscription(
            JointState, topics.JOINT_VELOCITIES, self._on_command, self.input_qos()
        )
        self.hear_heartbeats(self._on_heartbeat)
        self._faults = self.create_publisher(DiagnosticStatus, topics.FAULTS, 10)
        self.create_subscription(DiagnosticStatus, topics.FAULTS, self._on_fault, 1)
        self.offer("enable", self._enable)
        self.offer("stop", self._stop)
        self._beat = self.start_heartbeat(lambda: self._state)
        if settings.lock_step:
            self._set_state(True)  # at once, or the run would depend on when the limits come
        else:
            self.every(TICK, self._tick)

    def waiting_for(self) -> str | None:
        if not self.settings.lock_step and (
            missing := self._joints.missing(self._needed_joints)
            or self._output.link.missing()
            or self._arm.missing
        ):
            return missing
        if self._state == topics.READY:
            return None
        if self._interlock.stop_reason:
            return f"a call of {self._enable_service} ({self._interlock.stop_reason})"
        return " and ".join(self._interlock.stale(time.monotonic())) or None

    def waits_by_design(self) -> bool:
        return self._interlock.stopped_on_request and self._enable_service in (
            self.waiting_for() or ""
        )

    def status(self) -> Mapping[str, object]:
        return {"state": self._state, "limits_from": self._arm.source}

    def finish(self) -> None:
        if self._governor is not None and self._output.link.identified:
            self._output.renew_stop()
            now = time.monotonic()
            self._output.halt(now, now - self._last_tick, self._governor.drive, None)
            time.sleep(_DELIVERY_TIME)
        if self._watchdog is not None:
            self._watchdog.close()

    @property
    def _enable_service(self) -> str:
        return f"{self.get_fully_qualified_name()}/enable"

    @property
    def _needed_joints(self) -> tuple[str, ...]:
        workspace = self._arm.workspace
        return (*self._output.needed_joints, *(workspace.held_joints if workspace else ()))

    def _position(self, governor: Governor) -> Floats:
        """Return our joints' positions, and tell the workspace those of the chain's others."""
        if (workspace := self._arm.workspace) is not None:
            workspace.held = self._joints.positions(workspace.held_joints)
        return governor.unwrapped(self._joints.positions(self.settings.joints))

    def _enable(self) -> str:
        if self._interlock.stop_reason:
            self._wanted, self._fault = 0 * self._wanted, None
            if self._governor is not None:
                self._governor.reset()
            self._interlock.enable(time.monotonic())
            self._set_state(self.settings.lock_step)
        missing = self.waiting_for()
        return f"Enabled, and waiting for {missing}" if missing else "Enabled"

    def _stop(self) -> str:
        self._interlock.stop(STOP_CALLED)
        self._output.insist()
        self._set_state(False)
        if not self.settings.lock_step:
            self._tick()
        return "Stopped until enabled again"

    def _trip(self, fault: Fault | None) -> None:
        """Announce a check that failed, so that the learner unlearns, and latch a stop."""
        if fault is not None and not self._interlock.stop_reason:
            self._faults.publish(messages.fault_message(fault))
            self._latch(fault)

    def _on_fault(self, message: DiagnosticStatus) -> None:
        self._latch(Fault.from_status(message))

    def _latch(self, fault: Fault) -> None:
        """The next tick carries the stop out."""
        if not self._interlock.stop_reason:
            self._fault = fault
            self._interlock.stop(fault.reason)
            self._set_state(False)

    def _on_heartbeat(self, beat: DiagnosticStatus) -> None:
        now = time.monotonic()
        self._interlock.heard_process(beat.name, beat.hardware_id, now)
        if beat.name == self._monitor:
            self._interlock.heard_input(beat.name, now)

    def _on_limits(self) -> None:
        if self._governor is not None and self._arm.limits is None:
            self._trip(Fault(f"lost {self._arm.missing}"))
        elif self._governor is not None or (self.settings.lock_step and self._arm.limits):
            self._link()

    def _on_reading(self, name: str, position: float, now: float) -> None:
        if name not in self._needed_joints:
            return
        speed, scale = 0.0, 1.0
        if self._governor is not None and name in self.settings.joints:
            joint = self.settings.joints.index(name)
            speed, scale = self._governor.speed_bound[joint], self._governor.limits.scale[joint]
        jump = self._jumps.add(name, position, now, speed, scale)
        # One jump before the first move is a driver coming up.
        if jump and (self._interlock.has_been_ready or self._jumps.repeated):
            self._trip(jump)

    def _on_command(self, message: JointState) -> None:
        started, joints = time.monotonic(), self.settings.joints
        self._wanted = messages.pick(message, "velocity", joints)
        if len(message.velocity) != len(joints) or not np.isfinite(self._wanted).all():
            self.complain_once(f"Stopping for commands without finite {list(joints)}")
            self._wanted = np.zeros(len(joints))
        self._interlock.heard_input("commands", started)
        if self.settings.lock_step:
            self._unanswered = message.header.stamp
            self._answer_lock_step()
        else:
            self._tick()
        self.note_work(started)

    def _answer_lock_step(self) -> None:
        if self._unanswered is None or self._unanswered != self._joints.stamp:
            return
        assert self._governor is not None
        now, self._unanswered = messages.seconds(self._unanswered), None
        elapsed, self._last_stamp = min(now - self._last_stamp, 1.0), now
        position = self._position(self._governor)
        velocity = 0 * self._wanted
        if self._state == topics.READY:
            ramp_time = min(elapsed, self.settings.timeout)
            velocity = self._governor.step(self._wanted, position, elapsed, ramp_time)
            self._trip(self._governor.fault)
        else:
            self._governor.halt(elapsed)
        self._output.send(velocity, position, elapsed, self._governor.drive)

    def _tick(self) -> None:
        now = time.monotonic()
        elapsed, self._last_tick = now - self._last_tick, now
        connected = self._hear_inputs(now)
        self._trip(self._output.fault())
        self._set_state(self._interlock.may_move(now) and connected and self._jumps.quiet(now))
        governor = self._governor
        if governor is not None:
            position = self._position(governor)
            if self._state == topics.READY:
                velocity = governor.step(self._wanted, position, elapsed, min(elapsed, 2 * TICK))
                self._trip(governor.fault)
        moving = self._state == topics.READY
        if self._watchdog is not None:  # first, since a publisher can block
            stop = self._output.stop_message() if moving else None
            self._watchdog.feed(self._output.link.identity, stop)
        if governor is not None and moving:
            if time.monotonic() - now < self.settings.timeout:  # else we froze within this tick
                self._output.send(velocity, position, elapsed, governor.drive)
        elif governor is not None:
            governor.halt(elapsed)
            if self._output.link.identified:
                self._output.halt(now, elapsed, governor.drive, self._fault)

    def _hear_inputs(self, now: float) -> bool:
        """Tell the interlock what is fresh, and return whether the controller can be used."""
        link = self._output.link
        link.update(now)
        joints_arrival = self._joints.arrival(self._needed_joints)
        self._interlock.heard_input("joint states", joints_arrival)
        if self._governor is None and link.identified and joints_arrival > -math.inf:
            self._found_at = min(self._found_at, now)
            discovered = self.settings.simulated or now - self._found_at > DISCOVERY_TIME
            if discovered and self._arm.settled(now):
                self._link()
        if link.inactive and self._state == topics.READY:
            self._trip(
                Fault(f"the controller is not active; waiting for {link.inactive}", age=_STATE_AGE)
            )
        connected = (
            link.identified and not link.inactive and bool(self._governor and self._arm.limits)
        )
        if connected:
            self._interlock.heard_input("controller", now)
        if not connected or now - joints_arrival > self.settings.timeout:
            self._output.renew_stop()
        can_stop_arm = None if self._watchdog is None else self._watchdog.reaches(link.identity)
        if can_stop_arm is not None:
            self._interlock.heard_process("watchdog", "", now)
        if can_stop_arm:
            self._interlock.heard_input("the watchdog's link", now)
        return connected

    def _link(self) -> None:
        """Announce the limits, which the learner waits for."""
        limits, link = self._arm.limits, self._output.link
        assert limits is not None
        self._governor = self._governor or Governor(limits)
        self._governor.drive.limits, self._governor.drive.workspace = limits, self._arm.workspace
        self._limits.publish(messages.limits_message(limits))
        self._set_state(self.settings.lock_step or self._state == topics.READY)
        if not self.settings.simulated:
            self.get_logger().info(
                f"Driving {limits} ({self._arm.source}), of {list(link.joints)} on {link.topic}"
                + (f", with {self._arm.workspace}" if self._arm.workspace else "")
            )

    def _set_state(self, ready: bool) -> None:
        reason, before = self._interlock.stop_reason, self._state
        self._state = topics.STOPPED if reason else topics.READY if ready else topics.WAITING
        if self._state != before:
            self._beat()
        if reason and before != topics.STOPPED:
            message = f"Holding still ({reason}) until {self._enable_service} is called"
            if self._interlock.stopped_on_request:
                self.get_logger().info(message)
            else:
                self.get_logger().warning(message)


def main() -> None:
    keep_to_udp()
    run(Guard)


if __name__ == "__main__":
    main()
