"""The `guard` node: the only one that talks to the motors."""

import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from rq_learning.nodes import messages, topics
from rq_learning.nodes.base import LATCHED, GraphNode
from rq_learning.nodes.driver import DRIVERS
from rq_learning.nodes.joint_states import JointStates
from rq_learning.nodes.parameters import GuardSettings
from rq_learning.nodes.process import run
from rq_learning.nodes.watchdog import WatchdogLink
from rq_learning.scara.description import joint_limits
from rq_learning.scara.interlock import Interlock
from rq_learning.scara.limits import Governor

TICK = 0.02  # [s]
# After the driver appears, discovery gets this long [s] to bring its URDF and its parameters.
DISCOVERY_TIME = 1.0
_DELIVERY_TIME = 0.1  # [s] for the last command to leave before the process does


class Guard(GraphNode[GuardSettings]):
    """Passes the learner's velocities on within the limits, and zero whenever in doubt."""

    def __init__(self) -> None:
        super().__init__("guard", GuardSettings)
        settings = self.settings
        self._governor = Governor(settings.limits([None, None]))
        self._limits_source = "parameters" if settings.lower_limits else "the default SCARA"
        self._wanted = np.zeros(2)
        self._unanswered: Any = None
        self._state = topics.WAITING
        self._found_at = math.inf
        self._linked = False
        self._last_tick = self._last_stamp = -math.inf
        self._joints = JointStates(self, self._answer_lock_step)
        self._driver = DRIVERS[settings.interface](self, self._joints)
        self._watchdog = None
        inputs = ["joint states", "commands", "controller"]
        if settings.interface == "velocity" and not settings.simulated:
            inputs.append("the watchdog's link")
            self._watchdog = WatchdogLink(
                self.get_namespace(), self._driver.topic, settings.timeout
            )
        latching = not settings.simulated
        self._interlock = Interlock(inputs, settings.timeout, settings.enable, latching)
        self._limits = self.create_publisher(Float64MultiArray, topics.LIMITS, LATCHED)
        self.create_subscription(JointState, topics.JOINT_VELOCITIES, self._on_command, self.qos)
        self.create_subscription(DiagnosticStatus, topics.HEARTBEATS, self._on_heartbeat, 20)
        self.create_subscription(String, settings.description_topic, self._on_description, LATCHED)
        self.offer("enable", self._enable)
        self.offer("stop", self._stop)
        if settings.lock_step:
            self._link()
        else:
            self.every(TICK, self._tick)
        self.start_heartbeat(lambda: self._state)

    def waiting_for(self) -> str | None:
        missing = self._joints.missing(self._driver.needed_joints) or self._driver.missing()
        if missing or self._state == topics.READY:
            return missing
        if self._interlock.stop_reason:
            service = f"{self.get_fully_qualified_name()}/enable"
            return f"a call of {service} ({self._interlock.stop_reason})"
        return " and ".join(self._interlock.stale(time.monotonic())) or None

    def status(self) -> Mapping[str, object]:
        return {"state": self._state, "limits_from": self._limits_source}

    def finish(self) -> None:
        if self._linked:
            self._driver.renew_stop()
            self._driver.halt(time.monotonic(), TICK, self._governor.limits)
            time.sleep(_DELIVERY_TIME)
        if self._watchdog is not None:
            self._watchdog.close()

    def _enable(self) -> str:
        if self._interlock.stop_reason:
            self._wanted = np.zeros(2)
            self._interlock.enable(time.monotonic())
            self._set_state(self.settings.lock_step)
        missing = self.waiting_for()
        return f"Enabled, and waiting for {missing}" if missing else "Enabled"

    def _stop(self) -> str:
        self._interlock.stop("stop was called")
        self._driver.renew_stop()
        self._set_state(False)
        if not self.settings.lock_step:
            self._tick()
        return "Stopped until enabled again"

    def _on_heartbeat(self, beat: DiagnosticStatus) -> None:
        self._interlock.heard_process(beat.name, beat.hardware_id, time.monotonic())

    def _on_description(self, message: String) -> None:
        described = joint_limits(message.data)
        found = [described.get(name) for name in self.settings.joints]
        if None in found:
            self.complain_once(
                f"The robot description has joints {list(described)}, not all of "
                f"{list(self.settings.joints)}; their limits come from {self._limits_source}"
            )
        else:
            self._limits_source = "the robot description"
        self._governor.limits = self.settings.limits(found)
        if self._linked:
            self._link()

    def _on_command(self, message: JointState) -> None:
        started = time.monotonic()
        self._wanted = messages.pick(message, "velocity", self.settings.joints)
        if len(message.velocity) != 2 or not np.isfinite(self._wanted).all():
            self.complain_once(f"Stopping for commands without finite {list(self.settings.joints)}")
            self._wanted = np.zeros(2)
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
        now, self._unanswered = messages.seconds(self._unanswered), None
        duration, self._last_stamp = min(now - self._last_stamp, self.settings.timeout), now
        if self._state != topics.READY:
            self._wanted = np.zeros(2)
        self._send(duration)

    def _tick(self) -> None:
        now = time.monotonic()
        duration, self._last_tick = min(now - self._last_tick, 2 * TICK), now
        joints_arrival = self._joints.arrival(self._driver.needed_joints)
        self._interlock.heard_input("joint states", joints_arrival)
        connected = self._driver.connected(now)
        if connected and not self._linked and joints_arrival > -math.inf:
            self._found_at = min(self._found_at, now)
            if self.settings.simulated or now - self._found_at > DISCOVERY_TIME:
                self._link()
        if connected and self._linked:
            self._interlock.heard_input("controller", now)
        if not connected or now - joints_arrival > self.settings.timeout:
            self._driver.renew_stop()
        if fault := self._driver.fault():
            self._interlock.stop(fault)
        self._feed_watchdog(now)
        self._set_state(self._interlock.may_move(now) and connected)
        if self._state == topics.READY:
            self._send(duration)
        elif self._linked:
            self._governor.halt()
            self._driver.halt(now, duration, self._governor.limits)

    def _feed_watchdog(self, now: float) -> None:
        length = len(self._driver.joints.names) if self._linked else 0
        can_stop_arm = None if self._watchdog is None else self._watchdog.exchange(length)
        if can_stop_arm is not None:
            self._interlock.heard_process("watchdog", "", now)
        if can_stop_arm:
            self._interlock.heard_input("the watchdog's link", now)

    def _send(self, duration: float) -> None:
        position = self._joints.positions(self.settings.joints)
        velocity = self._governor.step(self._wanted, position, duration)
        self._driver.send(velocity, duration, self._governor.limits)

    def _link(self) -> None:
        """Announce the limits, which the learner waits for."""
        limits, self._linked = self._governor.limits, True
        self._limits.publish(messages.limits_message(limits))
        self._set_state(self.settings.lock_step or self._state == topics.READY)
        if not self.settings.simulated:
            self.get_logger().info(
                f"Driving {list(self.settings.joints)} of {list(self._driver.joints.names)} on "
                f"{self._driver.topic}, from {limits.lower.round(2)} to {limits.upper.round(2)} "
                f"rad ({self._limits_source}), at up to {limits.velocity.round(3)} rad/s"
            )

    def _set_state(self, ready: bool) -> None:
        reason = self._interlock.stop_reason
        if reason and self._state != topics.STOPPED:
            service = f"{self.get_fully_qualified_name()}/enable"
            self.get_logger().warning(f"Holding still ({reason}) until {service} is called")
        self._state = topics.STOPPED if reason else topics.READY if ready else topics.WAITING


def main() -> None:
    run(Guard)


if __name__ == "__main__":
    main()
