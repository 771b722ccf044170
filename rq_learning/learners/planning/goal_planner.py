"""`PlanningClusterQ` with a goal: learn what actions do to the goal features, and plan."""

import math

import numpy as np

from rq_learning.arrays import Floats, Indices, NamedArrays
from rq_learning.learners.controller import Step
from rq_learning.learners.planning.look_ahead import LocalModel, LookAhead
from rq_learning.learners.planning.model_clusters import ModelClusters
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.regression import centring, regressors, robust_weight
from rq_learning.learners.planning.shared_fit import SharedFit
from rq_learning.learners.planning.stored import Stored
from rq_learning.learners.planning.watch import Watch

# The first moves' size, and the later noise when nothing is known of the gain.
_PROBE, _DITHER = 0.7, 0.4
# An error of this share of an action's effect is ordinary misfit, and no sign of a change.
_TOLERATED = 0.07
# The goal features stay near the goal, so they count for less in the clusters' distances.
_FEATURE_WEIGHT = 0.2
# A cluster's reach and the effect function's range, as shares of the visited states' spread.
_RADIUS, _WIDTH = 0.4, 0.3
# Steps after a fresh start before the timing is trusted.
_SETTLING = 30
# The clusters' statistics go stale when H moves this far.
_STALE = 0.3
# The first step of an episode has no past that would explain its drift.
_FIRST_STEP_TRUST = 0.25
_MEASURED = 2.5  # [standard deviations of the visited states] within which slopes are measured
_REACH = 1.5  # [full steps] to the farthest point that a plan aims at


class GoalPlanner(Stored):
    """Works on scaled values: the goal and the resting action are 0, and half a range is 1."""

    stored = ("fit", "clusters", "watch", "timing", "ranging")

    def __init__(
        self, settings: PlanningSettings, bounds: Floats, limits: Floats, features: Indices
    ) -> None:
        self._settings, self._bounds, self._limits = settings, bounds, limits
        self._features = features
        dimensions, actions = bounds.shape[1], limits.shape[1]
        self.fit = SharedFit(dimensions, features, actions, settings)
        row_size = len(self.fit.weights) + features.size
        self.clusters = ModelClusters(dimensions, settings.cluster_limit, row_size)
        self.watch = Watch(features.size)
        self.timing = self.fit.response.impulse.copy()  # the H behind the clusters' statistics
        self.ranging = np.zeros(dimensions, bool)  # seen between the bounds, unlike a flag
        self.metric = np.ones(dimensions)
        self.metric[features] = _FEATURE_WEIGHT if features.size < dimensions else 1
        self._order = self.fit.response.whitener.size - 1
        self._prepare()

    def blank_memory(self) -> Floats:
        """Return (whether there is a past, past features, past actions), each newest first."""
        actions = self._settings.memory * self._limits.shape[1]
        return np.zeros(1 + self._order * self._features.size + actions)

    def remember(self, memory: Floats, state: Floats, action: Floats) -> Floats:
        """Return the memory one step on."""
        features, actions = self._recall(memory, state)
        actions = np.concatenate([action[None], actions])
        return np.concatenate([[1.0], features[:-1].ravel(), actions[:-1].ravel()])

    def choose(self, state: Floats, memory: Floats, rng: np.random.Generator | None) -> Floats:
        """Return the first action of the best plan, plus exploration if given `rng`."""
        model = self._model_at(state)
        features, actions = self._recall(memory, state)
        error = self._aim(features[0], model, bool(memory[0]))
        changes = features[:-1] - features[1:]
        action, _ = self._look_ahead.plan(model, error, changes, actions)
        if rng is None:
            return action
        return action + self._settings.exploration * self._exploration(model, rng)

    def value(self, state: Floats) -> float:
        """Return minus the summed distances to the goal along the best plan from rest."""
        features, actions = self._recall(self.blank_memory(), state)
        _, errors = self._look_ahead.plan(
            self._model_at(state), features[0], 0 * features[1:], actions
        )
        return -float(np.linalg.norm(np.vstack([features[0], errors]), axis=1).sum())

    def update(self, step: Step, memory: Floats) -> None:
        """Learn from a scaled step."""
        state, after, fit = step.observation, step.next_observation, self.fit
        features, actions = self._recall(memory, state)
        features = np.concatenate([after[None, self._features], features])
        changes, actions = features[:-1] - features[1:], np.concatenate([[step.action], actions])
        model, drive = self._model_at(state), fit.response.drives(actions)
        effect = drive @ model.gain
        error = fit.response.whitener @ changes - effect - model.drift
        # +1 or -1 where the step ends on a bound: a wall, a joint limit or the image's edge.
        walls = np.array([-1, 1]) @ (np.abs(after - self._bounds) < 1e-6)
        self.ranging |= walls == 0
        # A feature that a bound held back would have gone on, presumably as predicted.
        held_back = error * (walls[self._features] * error < 0)
        trust = 1.0 if memory[0] else _FIRST_STEP_TRUST
        changes[0], error, walls[self._features] = changes[0] - held_back, error - held_back, 0
        if fit.count >= _SETTLING:
            if (walls * self.ranging).any():
                return
            inputs = np.append(drive, 1)
            variance = fit.noise / trust + float(inputs @ model.doubt @ inputs)
            if self.watch.alarmed(effect, error, variance + _TOLERATED**2 * (effect**2).mean()):
                fit.forget(self.watch.steps_since_change)
                self.clusters.forget()
                self._prepare()
            elif self.watch.calm and fit.count > 2 * _SETTLING:
                return  # a long rest must not wash out what motion taught
            else:
                surprise = float(error @ error) / error.size / variance
                row = np.append(regressors(drive, state), effect + model.drift + error)
                row *= math.sqrt(trust * robust_weight(surprise))
                self.clusters.add(self.metric * state, row, surprise, _RADIUS * self._spread)
        if fit.add(state, changes, actions, trust, model.gain):
            if np.linalg.norm(fit.response.impulse - self.timing) > _STALE:
                self.timing, fit.local_gains[:] = fit.response.impulse.copy(), 0
                self.clusters.forget()
            self._prepare()

    def restore(self, arrays: NamedArrays) -> None:
        super().restore(arrays)
        self._prepare()

    def _aim(self, error: Floats, model: LocalModel, has_past: bool) -> Floats:
        """Return the part of the error that a plan should remove."""
        response = self.fit.response
        settling = 1 + response.lateness
        if not has_past:
            # Actions may be under way unseen, and then a full correction would overshoot.
            error = error / settling
        # The full pull of a far goal would drive every action to its limit for the slightest gain.
        step = math.sqrt((model.gain**2).sum() + model.doubt.trace())
        reach = _REACH * step * (settling + response.ramp)
        return error / max(math.sqrt(error @ error) / reach, 1)

    def _prepare(self) -> None:
        """Work out what stays the same until the next refit."""
        fit, response = self.fit, self.fit.response
        self._look_ahead = LookAhead(response, self._settings.horizon, self._limits)
        self._spread = max(float(np.linalg.norm(self.metric * fit.spread)), 0.05)
        self._doubtful_slopes = fit.doubtful_slopes()
        self._local_precision = np.diag(1 / fit.local_variances())

    def _model_at(self, state: Floats) -> LocalModel:
        """Return the shared fit at `state`, corrected by the clusters near it."""
        fit, terms, inputs = self.fit, state.size + 1, self._limits.shape[1] + 1
        size = inputs * terms
        at_state = np.append(1, state - fit.centre)
        weights = fit.weights.reshape(inputs, terms, -1)
        table = at_state @ weights
        # A doubtful slope holds only where it was measured: far beyond, it could reverse the gain.
        measured = _MEASURED * fit.spread
        beyond = at_state[1:] - np.minimum(np.maximum(at_state[1:], -measured), measured)
        doubt = at_state @ (fit.covariance.reshape(inputs, terms, inputs, terms) @ at_state)
        if self._settings.local_models and self._settings.cluster_limit > 1:
            moments = self.clusters.blend(self.metric * state, _WIDTH * self._spread)
            # The statistics are about the origin; the correction is fitted about the state.
            shift = centring(state, inputs, size)
            moved = shift @ moments[:size]
            about_state = weights.copy()
            about_state[:, 0] = table
            gram = moved[:, :size] @ shift.T
            covariance = np.linalg.inv(gram + self._local_precision)[::terms]
            table = table + covariance @ (moved[:, size:] - gram @ about_state.reshape(size, -1))
            doubt = doubt + covariance[:, ::terms]
        table = table - beyond @ self._doubtful_slopes
        return LocalModel(table[:-1], table[-1], fit.noise * doubt)

    def _exploration(self, model: LocalModel, rng: np.random.Generator) -> Floats:
        """Try each action there and back; from then on add noise that fades with the doubt."""
        count, size = self.fit.count, len(model.gain)
        if count < 2 * size:
            return _PROBE * (-1) ** count * np.eye(size)[count // 2]
        doubts = model.doubt.diagonal()[:-1]
        unsure = np.sqrt(doubts / ((model.gain**2).mean() + doubts))
        return _DITHER * unsure * rng.choice((-1.0, 1.0), size)

    def _recall(self, memory: Floats, state: Floats) -> tuple[Floats, Floats]:
        """Return the features, now and before, and the past actions."""
        now, split = state[self._features], 1 + self._order * self._features.size
        features = np.empty((self._order + 1, now.size))
        features[0] = now
        features[1:] = memory[1:split].reshape(-1, now.size) if memory[0] else now
        return features, memory[split:].reshape(-1, self._limits.shape[1])
