"""The learner node's services, and its periodic saving."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from rq_learning.errors import InputError
from rq_learning.graph.parameters import LearnerSettings
from rq_learning.nodes.base import GraphNode
from rq_learning.tracking.policy_store import PolicyStore
from rq_learning.tracking.task import Task
from rq_learning.tracking.tracker import Tracker


class PolicyServices:
    """Freezes, teaches, saves and resets. `tracker` is None until the guard has found the arm.

    `take_goal` makes the present view the goal, and returns that task.
    """

    def __init__(
        self,
        node: GraphNode[LearnerSettings],
        store: PolicyStore,
        tracker: Callable[[], Tracker | None],
        take_goal: Callable[[Tracker], Task],
    ) -> None:
        self._node, self._store, self._tracker, self._take_goal = node, store, tracker, take_goal
        self._diversion: str | None = None
        self._saving: Future[Path] | None = None
        if policy := node.settings.policy:
            node.get_logger().info(
                f"Resuming {policy} after {store.model.num_timesteps} steps"
                if store.model
                else f"Starting a new policy in {policy}"
            )
        self._report_diversion()
        node.offer("freeze", lambda: self._set_learning(False))
        node.offer("resume", lambda: self._set_learning(True))
        node.offer("teach", self._teach)
        node.offer("save", self._save)
        node.offer("reset", self._reset)
        node.every(node.settings.save_period, self._save_if_changed)

    def _running_tracker(self) -> Tracker:
        if (tracker := self._tracker()) is None:
            raise InputError("the learner is still waiting for the guard")
        return tracker

    def _set_learning(self, learning: bool) -> str:
        tracker = self._running_tracker()
        if tracker.learning != learning:
            tracker.learning = learning
            tracker.interrupt()
        return "Learning" if learning else "Frozen"

    async def _teach(self) -> str:
        task = self._take_goal(self._running_tracker())
        self._store.note_goals(task)
        goals = ", ".join(f"{each.name} {each.goal:.4g} {each.unit}" for each in task.features)
        kept = f". {await self._save()}" if self._store.unsaved else ""
        return f"The goal is now {goals}{kept}"

    async def _save(self) -> str:
        return f"Saved to {await self._node.result_of(self._store.save())}"

    async def _reset(self) -> str:
        tracker, store = self._running_tracker(), self._store
        # The old policy stays in charge until it is safe on the disk.
        backup = await self._node.result_of(store.back_up()) if store.model else None
        tracker.use(store.reset(tracker.task))
        return f"Reset; the old policy is in {backup}" if backup else "Reset"

    def _report_diversion(self) -> None:
        if self._diversion != self._store.keeper.diversion:
            self._diversion = self._store.keeper.diversion
            mistaken = self._node.settings.simulated and "real arm" in str(self._diversion)
            hint = "; is sim:=false missing?" if mistaken else ""
            self._node.get_logger().warning(f"{self._diversion}{hint}")

    def _save_if_changed(self) -> None:
        self._report_diversion()
        if (tracker := self._tracker()) is not None and tracker.suspicious:
            return
        if self._store.unsaved and (self._saving is None or self._saving.done()):
            self._saving = self._store.save()
            self._saving.add_done_callback(self._report_failure)

    def _report_failure(self, saving: Future[Path]) -> None:
        if error := saving.exception():
            self._node.complain_once(f"{error}; the previous file is untouched")
