"""The `learner` node: features in, joint velocities out, learning all the while."""

import contextlib
import dataclasses
import json
import math
import time
from collections.abc import Mapping

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray, String

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.graph import topics
from rq_learning.graph.parameters import LearnerSettings
from rq_learning.nodes import messages
from rq_learning.nodes.base import LATCHED, GraphNode
from rq_learning.nodes.painter_link import PainterLink
from rq_learning.nodes.policy_services import PolicyServices
from rq_learning.nodes.process import run
from rq_learning.safety.fault import Fault
from rq_learning.safety.workspace import Workspace
from rq_learning.tracking.cadence import Cadence
from rq_learning.tracking.goals import RecentViews, with_known_goals
from rq_learning.tracking.sensor_clock import SensorClock
from rq_learning.tracking.task import Task
from rq_learning.tracking.tracker import Tracker

_SILENCE = 0.5  # [s] after which the guard, or the features, count as gone
_TRANSIT = 0.2  # [s] that the guard's word of a fault may take on a busy machine
_ERROR_SMOOTHING = 0.02  # share of each new step in the reported error


class LearnerNode(GraphNode[LearnerSettings]):
    """Answers features with a command on each step; with zero while the guard holds the arm."""

    def __init__(self) -> None:
        super().__init__("learner", LearnerSettings)
        self._store = self.settings.policy_store()
        self._store.claim()
        self._cadence = Cadence(
            self.settings.step_period(self._store.any_pace), self._store.any_pace
        )
        self._tracker: Tracker | None = None
        self._workspace: Workspace | None = None
        self._screws: dict[int, tuple[float, ...]] | None = None
        self._early_limits: Float64MultiArray | None = None  # that came before the description
        self._views, self._frame_clock = RecentViews(), SensorClock()
        self._has_goals = self._described = False
        self._unanswered: JointState | None = None
        self._guard_state: str | None = None
        self._last_beat = self._last_features = -math.inf
        self._error = math.nan
        self._commands = self.create_publisher(JointState, topics.JOINT_VELOCITIES, self.logged_qos)
        self._painter = PainterLink(self, self.settings)
        self._on_target = self.create_publisher(Bool, topics.ON_TARGET, 10)
        self._task = self.create_publisher(String, topics.TASK, LATCHED)
        self._faults = self.create_publisher(DiagnosticStatus, topics.FAULTS, 1)
        self.create_subscription(DiagnosticStatus, topics.FAULTS, self._on_fault, 10)
        description = self.settings.description_topic
        self.create_subscription(String, description, self._on_description, LATCHED)
        self.create_subscription(JointState, topics.FEATURES, self._on_features, self.input_qos())
        self.create_subscription(Float64MultiArray, topics.LIMITS, self._on_limits, LATCHED)
        self.hear_heartbeats(self._on_heartbeat)
        PolicyServices(self, self._store, lambda: self._tracker, self._take_goal)
        if not self.settings.simulated:
            self.start_heartbeat()

    def waiting_for(self) -> str | None:
        now = time.monotonic()
        if now - self._last_features > _SILENCE:
            return f"the feature extractor's {self.resolve_topic_name(topics.FEATURES)}"
        if self._tracker is None or now - self._last_beat > _SILENCE:
            return f"a guard in {self.get_namespace()} that has found the arm"
        return None

    def status(self) -> Mapping[str, object]:
        model, tracker = self._store.model, self._tracker
        return {
            "state": tracker.state if tracker else "starting",
            "algorithm": self._store.algorithm,
            "error_mm": 1000 * self._error,
            "reward": tracker.reward if tracker else math.nan,
            "steps_learned": model.num_timesteps if model else 0,
        }

    def finish(self) -> None:
        self._publish(self.get_clock().now().to_msg(), np.zeros(len(self.settings.joints)))
        if self._tracker is not None:
            self._tracker.unlearn_suspect_steps()
        if self._store.unsaved:
            self.get_logger().info(f"Saved the policy to {self._store.save().result()}")
        if as_found := self._store.keeper.as_found:
            self.get_logger().info(f"The policy as it was is in {as_found}")
        self._painter.close()

    def _on_limits(self, message: Float64MultiArray) -> None:
        task = self.settings.task(messages.limits_from(message).axes, self._store.any_pace)
        if self._tracker is None:
            if self.settings.uses_screws and not self._described:
                self._early_limits = message
                return
            task = dataclasses.replace(task, screws=self._screws)
            controller = self._store.start(task)
            task = with_known_goals(task, controller, self.settings.goal)
            self._has_goals = task.taught or self.settings.goal is not None
            self._tracker = Tracker(controller, task, self.settings, self.settings.simulated)
            self._tracker.drive.workspace = self._workspace
        self._set_task(self._tracker, dataclasses.replace(self._tracker.task, axes=task.axes))
        self._answer_lock_step()

    def _set_task(self, tracker: Tracker, task: Task) -> None:
        tracker.set_task(task)
        self._task.publish(String(data=json.dumps(task.described())))

    def _on_description(self, message: String) -> None:
        with contextlib.suppress(InputError):  # the guard reports it
            self._describe(message.data)
        self._described = True
        if self._tracker is None and self._early_limits is not None:
            self._on_limits(self._early_limits)
        self._answer_lock_step()

    def _describe(self, urdf: str) -> None:
        joints, self._painter.urdf = self.settings.joints, urdf
        if self.settings.uses_screws:
            self._screws = self.settings.screws(urdf)
        if self.settings.limits_tool(joints):
            workspace = self.settings.workspace(urdf, joints)
            # The features do not say where other joints stand; then only the guard can slow it.
            self._workspace = None if workspace.held_joints else workspace
            if self._tracker is not None:
                self._tracker.drive.workspace = self._workspace

    def _on_heartbeat(self, beat: DiagnosticStatus) -> None:
        if beat.name == "guard":
            if self._tracker is not None and beat.message != self._guard_state:
                self._follow_guard(self._tracker, beat)
            self._guard_state, self._last_beat = beat.message, time.monotonic()
            self._answer_lock_step()

    def _follow_guard(self, tracker: Tracker, beat: DiagnosticStatus) -> None:
        if beat.message == topics.STOPPED:
            tracker.unlearn_suspect_steps()
            tracker.restart()
        elif beat.message == topics.WAITING:
            tracker.hold()
        self._on_target.publish(Bool(data=False))  # frames may have stopped

    def _on_fault(self, message: DiagnosticStatus) -> None:
        if self._tracker is not None and self._tracker.fault is None:  # else it is our own
            self._tracker.unlearn(Fault.from_status(message).age + _TRANSIT)

    def _on_features(self, message: JointState) -> None:
        self._unanswered, self._last_features = message, time.monotonic()
        self._answer()

    def _answer_lock_step(self) -> None:
        if self.settings.lock_step:
            self._answer()

    def _answer(self) -> None:
        message, tracker, lock_step = self._unanswered, self._tracker, self.settings.lock_step
        if message is None or tracker is None or self._guard_state is None:
            return
        if lock_step and not self._described:  # the run must not depend on when it arrives
            return
        self._unanswered, now, stamp = None, time.monotonic(), message.header.stamp
        task = tracker.task
        features = messages.pick(message, "position", task.names)
        if not np.isfinite(task.split(features)[1]).all():
            self.complain_once(f"Dropping features without finite positions among {task.names}")
            return
        seen_at = messages.seconds(stamp)
        if not lock_step:
            seen_at = self._frame_clock.time(seen_at, now)
        self._views.add(task.split(features)[0], seen_at)
        duration = self._cadence.step_length(seen_at)
        if duration is None:
            if lock_step:  # the simulator waits for an answer to every frame
                self._publish(stamp, tracker.command)
            return
        may_move = self._guard_state == topics.READY and (
            lock_step or now - self._last_beat < _SILENCE
        )
        may_move = may_move and (self._has_goals or self._keep_first_view(tracker))
        self._publish(stamp, tracker.step(features, duration) if may_move else tracker.hold())
        if tracker.fault is not None:  # on each step, until the guard has stopped
            self._faults.publish(messages.fault_message(tracker.fault))
        self.note_work(now)
        self._on_target.publish(Bool(data=tracker.on_target))
        self._note_error(tracker.task.distance(features))
        heading = f"{self._store.algorithm}: {tracker.state}"
        self._painter.note(tracker.task, seen_at, features, self._store.model, heading)

    def _publish(self, stamp: Time, velocities: Floats) -> None:
        self._commands.publish(
            messages.named_values(stamp, self.settings.joints, velocity=velocities)
        )

    def _note_error(self, error: float) -> None:
        smoothed = self._error + _ERROR_SMOOTHING * (error - self._error)
        self._error = error if math.isnan(self._error) else smoothed

    def _keep_first_view(self, tracker: Tracker) -> bool:
        """Give untaught features their goals, and return whether the arm now has all of them."""
        task = self._views.first_goals(tracker.task)
        if task is not None and task != tracker.task:
            self._set_task(tracker, task)
        self._has_goals = task is not None
        return self._has_goals

    def _take_goal(self, tracker: Tracker) -> Task:
        view = self._views.mean(tracker.task)
        if view is None or time.monotonic() - self._last_features > _SILENCE:
            raise InputError("the target is not in view, so the goal stays as it was")
        self._set_task(tracker, tracker.task.aimed_at(view, taught=True))
        self._has_goals, self._error = True, math.nan
        return tracker.task


def main() -> None:
    run(LearnerNode)


if __name__ == "__main__":
    main()
