"""The visual model: what the axes' motion does to the features, and how late it shows."""

import numpy as np

from rq_learning.arrays import Floats, Indices
from rq_learning.learners.planning.agility import Agility
from rq_learning.learners.planning.change_detector import ChangeDetector
from rq_learning.learners.planning.jacobian import RECENT, JacobianMap
from rq_learning.learners.planning.latency import Latency
from rq_learning.learners.planning.layout import Layout
from rq_learning.learners.planning.motion_models import LADDER, SWAYING
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.predictor import Predictor, first_losses
from rq_learning.learners.planning.stored import Stored
from rq_learning.learners.planning.window import Frame, Window

_BLOCK = 4  # changes go to the clusters this many at a time
_TAILS = 6.0  # degrees of freedom of the errors' Student distribution
_MISFIT = 0.05  # this share of an effect counts as noise, so that no large move dominates
_INFORMATIVE = 0.3  # the least effect² over noise that is worth keeping
_FOLLOWED = 0.9  # changes² over residuals², below which a feature's rows are left out
_SURELY_AFTER = 5  # the newest fifth of the changes that show a change surely came after it
_NOISY = 0.3  # weight below which a feature is noisy
_SPARE_ROWS = 4  # beyond those that fix J, before the changes tell how the target moves
_YOUNG = 1.55  # [s] for which a rough J misleads the predictor's choice of a motion model
_STALE = 0.03  # [s] a latency that has moved this far spoils the clusters' statistics


class VisualModel(Stored):
    """The recent changes are fitted afresh each time, with the latency and whitening of that time.

    Only as they leave the recent ones do they enter the clusters' statistics for good.
    """

    stored = (
        *("window", "latency", "jacobian", "detector", "agility"),
        *("count", "age", "fitted_latency", "restarts", "unsettled"),
    )

    def __init__(self, layout: Layout, settings: PlanningSettings) -> None:
        self.window, self.latency = Window(layout), Latency(layout.longest_latency, layout.timings)
        self._layout, self.agility = layout, Agility(layout.features.size)
        self.jacobian = JacobianMap(layout, settings)
        self.detector = ChangeDetector(layout.features.size, layout.axes)
        self.count, self.age = 0, 0.0  # changes and seconds since learning last began
        self.fitted_latency = 0.0  # the one behind the clusters' statistics
        self.restarts = 0
        self.unsettled = self._settling = (
            2 * layout.columns + 12
        )  # changes until J is roughly known

    @property
    def settled(self) -> bool:
        """Whether J is known well enough for the predictor's errors to tell of the target."""
        return self.latency.found and not self.unsettled

    @property
    def _young(self) -> bool:
        """Whether to whiten as for an agile target; a smooth one would make a wrong J look sure."""
        return self.age < _YOUNG

    def learn(self, frame: Frame, predictor: Predictor) -> None:
        """Learn from a frame. The predictor tells how to whiten the changes."""
        duration, change = frame.duration, frame.change
        if change is None and frame.seen:
            self.detector.start()
        elif change is None or change.expected is None:
            self.detector.interrupt()
        elif self.count > RECENT:
            signals = [change.expected, change.features - change.expected, change.travel]
            novelty = self.jacobian.novelty(frame.state)
            self.detector.add(np.concatenate(signals), duration, change.covariances, novelty)
        if not self.window.add(frame):
            return
        self.count, self.age = self.count + 1, self.age + duration
        self.unsettled = max(self.unsettled - 1, 0)
        swaying = bool(SWAYING[predictor.losses.argmin(axis=1)].any())
        if self.count % 2 and (kept := self.detector.changes_since_change(swaying)):
            self.restart(kept // _SURELY_AFTER + 1)
        if not self.settled:
            # Under a wrong J, the errors say nothing about the target.
            if not self._layout.many_axes or self.count < self._layout.columns + _SPARE_ROWS:
                predictor.reset_losses(duration)
            predictor.variances[:] = np.minimum(predictor.variances, 4 * self.jacobian.noise)
        if self.count == 1:
            self.jacobian.origin[:] = self.window.states[-1]
        if self.count <= RECENT or not self.latency.found:
            self._learn_early(predictor)
            return
        # From then on the work is spread over the frames of a block, so that none takes long.
        phase = self.count % _BLOCK
        if phase == 0:
            self._learn_latency(predictor, fresh=_BLOCK)
            if abs(self.latency.mean - self.fitted_latency) > max(duration / 2, _STALE):
                self.restart(RECENT - _BLOCK)
        elif phase == 1:
            self.jacobian.set_recent(*self._rows(self._models(predictor)))
        elif phase == 2:
            self._keep_oldest()
        else:
            self.jacobian.fit(with_noise=False)

    def _learn_early(self, predictor: Predictor) -> None:
        """Fit all changes afresh. Once many axes plan too, the latency and J take turns."""
        many = self._layout.many_axes
        in_turns = many and self.latency.found and self.count > 2 * self._layout.columns
        if not in_turns or self.count % 2:
            # Many axes probe briefly, so what the first changes tell of the latency must last.
            self._learn_latency(predictor, fresh=RECENT * (many and self.count >= RECENT - 1))
            self.fitted_latency = self.latency.mean
        if not (in_turns and self.count % 2):
            self.jacobian.set_recent(*self._rows(self._models(predictor)))
            self.jacobian.fit(with_noise=True)

    def _models(self, predictor: Predictor) -> Indices:
        """Return the motion model by which each feature's changes are whitened."""
        window, layout, readings = self.window, self._layout, self.window.readings()
        joined, rank = window.joined[readings[1:]], min(layout.axes, layout.columns)
        if not layout.many_axes and self._young:
            return np.full(layout.features.size, first_losses(window.pace()).argmin())
        if not layout.many_axes or joined.sum() < rank + _SPARE_ROWS:
            return predictor.leaders()
        moves, states = window.pictured(readings, self.latency.seconds, self.latency.timing)
        changes = window.changes(readings)
        if self.settled:
            # Fitted afresh, a target that is well followed would seem to rest, with a J of zero.
            changes -= self.jacobian.regressors(moves, states) @ self.jacobian.weights.T
            rank = 0
        share = 1 if self.count <= RECENT else _BLOCK / RECENT
        self.agility.judge(moves[joined], changes[joined], rank, window.pace(), share)
        if self.count <= RECENT or not self.settled:
            predictor.rank(LADDER, self.agility.losses)
            return self.agility.models
        # Under a wandering model, a periodic target that is well followed would bias J.
        leaders = predictor.leaders()
        return np.where(SWAYING[leaders], leaders, self.agility.models)

    def _learn_latency(self, predictor: Predictor, fresh: int) -> None:
        window, readings = self.window, self.window.readings()
        # With many axes, some features are agile even if the clearest is not.
        if self._layout.many_axes or self._young:
            model = first_losses(window.pace()).argmin()
        else:  # the feature that shows the arm's motion best decides the whitening
            model = predictor.leaders()[self.jacobian.powers.argmax()]
        whitener = window.whitener(readings, int(model))
        whitener = whitener[-3 * RECENT // 2 :]  # older changes have too little past for it
        # A few changes cannot tell the motors' timings apart.
        moves = window.moves(
            readings, self.latency.grid, 1 if len(whitener) < RECENT // 2 else None
        )
        moves = (whitener @ moves.reshape(len(moves), -1)).reshape(-1, *moves.shape[1:])
        self.latency.learn(moves, whitener @ window.changes(readings), fresh)

    def _rows(self, models: Indices) -> tuple[Floats, Floats]:
        """Return the recent rows, by (feature, change, term), and their states."""
        window, readings = self.window, self.window.readings()
        moves, states = window.pictured(readings, self.latency.seconds, self.latency.timing)
        regressors, changes = self.jacobian.regressors(moves, states), window.changes(readings)
        states = states[window.joined[readings[1:]]][-RECENT:]
        rows = np.empty((len(models), len(states), regressors.shape[1] + 1))
        for model in set(models.tolist()):
            whitener, sharing = window.whitener(readings, model)[-RECENT:], models == model
            rows[sharing, :, :-1] = whitener @ regressors
            rows[sharing, :, -1] = (whitener @ changes[:, sharing]).T
        return rows, states

    def _keep_oldest(self) -> None:
        """Weigh the recent rows, and move the oldest to the statistics."""
        jacobian = self.jacobian
        effects, residuals = jacobian.explain()
        squares = residuals**2
        noises = squares.mean(axis=0) + 1e-6 + _MISFIT**2 * effects**2
        weights = np.minimum((_TAILS + 2) / (_TAILS + squares / noises), 1) / noises
        # Where the target's moves were misjudged, following them looks like a J of zero.
        # A noisy feature is hardly followed, and with a wrong J would never pass this test again.
        moved = ((effects + residuals) ** 2).sum(axis=0) > _FOLLOWED * squares.sum(axis=0)
        weights *= moved | (self.agility.feature_weights() < _NOISY)
        jacobian.weigh_recent(weights)
        # Rests and predictable motion teach nothing, and must not wash out what did.
        signal = (weights * effects**2)[:_BLOCK].mean()
        if signal > (_INFORMATIVE if self.count > 3 * RECENT else 0):
            jacobian.keep(_BLOCK, float((squares / noises)[:_BLOCK].mean()))

    def restart(self, kept: int) -> None:
        """Learn J anew, from the last `kept` changes on."""
        self.window.keep(kept)
        self.jacobian.forget()
        self.detector.forget()
        self.count, self.age, self.restarts = kept, 0.0, self.restarts + 1
        self.unsettled = self._settling
