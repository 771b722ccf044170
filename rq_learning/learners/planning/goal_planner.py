"""`PlanningClusterQ` with a goal: perceive a frame, learn from it, and plan the next command."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.controller import Step
from rq_learning.learners.planning import backlash, costs, detour, limits, probes
from rq_learning.learners.planning.episode import Episode
from rq_learning.learners.planning.horizon import Horizon, horizon
from rq_learning.learners.planning.layout import Layout
from rq_learning.learners.planning.motors import Motors
from rq_learning.learners.planning.observer import Observer
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.pose_values import PoseValues
from rq_learning.learners.planning.predictor import first_losses
from rq_learning.learners.planning.solver import best_plan
from rq_learning.learners.planning.stored import Stored
from rq_learning.learners.planning.visual_model import VisualModel
from rq_learning.learners.planning.window import Frame

_PATIENCE = 30  # [steps] at least, before probes count as having failed
# Probes end after this time [s] or this many steps, whichever is later.
_PROBING, _PROBING_STEPS = 5.0, 50
# [s] The same for many axes, whose weakest direction would never let them end, and their fading.
_MANY_PROBING, _FADING = 2.0, 0.33
_BEARABLE = 0.79  # of the longest latency that is looked for
_SURE = 20.0  # [log odds] gathered for a latency before it can count as too long
_HABIT = 500  # [frames] over which the target's usual motion is averaged
_FIRST_LOOK = 2  # [frames] for each column of J, with many axes
_WITHIN_PLAY = 0.6  # of the backlash
_MOVING = 0.1  # a command
_AVERAGED = 100  # [frames]
_REST_TIME = 0.3  # [s]
_NEAR, _WAIT = 0.2, 0.25  # [half ranges], and [s] for each axis
_REACH = 1.5  # the farthest aim of a plan, in what top speed covers until it has settled
_MARGINS = np.array([[0.02], [-0.02]])  # [half ranges] kept from a position limit


class GoalPlanner(Stored):
    """Works in the units of `Layout`. All that changes without learning is in an `Episode`."""

    stored = (
        *("model", "motors", "values", "losses", "variance"),
        *("ranging", "clock", "probed", "probing"),
    )

    def __init__(self, settings: PlanningSettings, layout: Layout) -> None:
        self._settings, self.layout = settings, layout
        self.model = VisualModel(layout, settings)
        self.motors = Motors(layout.axes, layout.longest_latency)
        self.clusters, self.metric = self.model.jacobian.clusters, self.model.jacobian.metric
        self.values = PoseValues(layout.positions.size)
        # How the target has moved so far: each episode's predictor begins with these.
        self.losses = np.tile(first_losses(layout.period), (layout.features.size, 1))
        self.variance = np.full(layout.features.size, 0.03**2)
        self.ranging = np.zeros(layout.bounds.shape[1], bool)  # seen off its bounds, unlike a flag
        self.clock = 0.0  # [s] of learning
        self.probed, self.probing = np.zeros((2, layout.axes))  # the probes' travel and velocity
        self._slacks = np.zeros_like(layout.plays)
        self._observer = Observer(layout, self.model, self.motors)

    def trouble(self) -> str | None:
        """Return why the planner cannot cope, or None."""
        latency, bearable = self.model.latency, _BEARABLE * self.layout.longest_latency
        late = latency.seconds + self.motors.delay
        if latency.found and late > bearable and latency.evidence.max() > _SURE:
            return f"commands show in the image after {late:.2f} s; the limit is {bearable:.2f} s"
        return None

    def blank_memory(self) -> Floats:
        """Return the memory of an episode that has no frame yet."""
        episode = Episode(self.layout)
        episode.predictor.losses[:] = self.losses - self.losses.min(axis=1, keepdims=True)
        episode.predictor.variances[:] = self.variance
        return episode.memory

    def perceive(self, memory: Floats, state: Floats, duration: float | None) -> Floats:
        """Return a memory that ends with `state`, which came `duration` [s] after the last."""
        episode = Episode(self.layout, memory.copy())
        if not episode.awaits(state):
            self._observer.add_frame(episode, state, duration or self.layout.period)
        return episode.memory

    def remember(self, memory: Floats, action: Floats) -> Floats:
        """Return a memory in which `action` answers the newest frame."""
        episode = Episode(self.layout, memory.copy())
        episode.command[:], episode.answered[...] = action, 1
        return episode.memory

    def update(self, step: Step, memory: Floats) -> Floats:
        """Learn from a scaled step, and return the memory that ends with it."""
        layout, duration = self.layout, step.duration or self.layout.period
        episode = Episode(layout, memory.copy())
        if not episode.awaits(step.observation):
            # Before an episode the axes count as resting, for longer than any latency.
            gap = layout.period if episode.frames else 3 * layout.longest_latency
            frame = self._observer.add_frame(episode, step.observation, layout.period)
            self.model.learn(frame._replace(duration=gap, change=None), episode.predictor)
            self.motors.start_episode()
        episode.command[:], self.probing[:] = step.action, self._probe(episode)
        self.probed += min(duration, 1.5 * float(episode.pace)) * self.probing
        detouring = episode.detour.any()
        self._learn(episode, self._observer.add_frame(episode, step.next_observation, duration))
        if detouring and not episode.detour.any():
            self.model.restart(1)  # a steady move across the fold does not show that J has turned
        if self._settings.pose_values and layout.spare_axes:
            self._learn_value(step)
        self.clock += duration
        return episode.memory

    def choose(self, memory: Floats, exploring: bool) -> Floats:
        """Return the first command of the best plan, plus the probes if `exploring`."""
        layout, model, episode = self.layout, self.model, Episode(self.layout, memory)
        if not self._settings.memory:
            episode = Episode(layout, self.perceive(self.blank_memory(), episode.observed, None))
        if not episode.tracking:
            return np.zeros(layout.axes)
        if exploring and (probe := self._probe(episode)).any():
            if not model.latency.likely or self._can_wait(episode):
                return probe
            return probe + self._plan(episode, self.probed, self.probing)[0]
        return np.zeros(layout.axes) if self._may_rest(episode) else self._plan(episode)[0]

    def value(self, state: Floats) -> float:
        """Return minus the summed distances to the goal along the best plan from rest.

        A pose's value of −1 counts as if each stage ended a half range from the goal.
        """
        episode = Episode(self.layout, self.perceive(self.blank_memory(), state, None))
        error = state[self.layout.features] - self.layout.goal
        errors = np.vstack([error, error + self._plan(episode)[1]])
        later = len(errors) * self.values.at(self.layout.pose(state))[0]
        return later - float(np.linalg.norm(errors, axis=1).sum())

    def present(self, memory: Floats, ahead: float) -> Floats:
        """Return the features `ahead` [s] from now if the arm stood still; NaN if they are lost."""
        episode = Episode(self.layout, memory)
        if not episode.tracking:
            return np.full(self.layout.features.size, np.nan)
        return self.layout.goal + self._observer.errors(episode, np.array([ahead]))[0]

    def _learn(self, episode: Episode, frame: Frame) -> None:
        layout, model, predictor = self.layout, self.model, episode.predictor
        stopped = np.logical_or(*layout.on_bounds(episode.state))
        self.ranging |= ~stopped
        stopped[layout.features] = False
        if layout.positions.size:
            commands = episode.mean_commands(-frame.duration - self.motors.delays, frame.duration)
            self.motors.learn(commands, frame.travel, frame.duration, ~stopped[layout.positions])
            travel = backlash.follow(self._slacks, frame.travel, layout.plays)
            model.learn(frame._replace(travel=travel), predictor)
            self.motors.play = layout.plays[model.latency.timing]
        else:
            # At a joint limit, say, the commands no longer tell the travel.
            blocked = (stopped & self.ranging).any() and model.latency.found
            travel = self.motors.guess_travel(episode.command, frame.duration)
            change = None if blocked else frame.change
            model.learn(frame._replace(travel=travel, change=change), predictor)
            self.motors.lag, self.motors.ramp = layout.timings[model.latency.timing].tolist()
        share = max(4 / (model.count + 4), 1 / _HABIT)
        self.losses += share * (predictor.losses - self.losses)
        self.variance += share * (predictor.variances[0] - self.variance)

    def _learn_value(self, step: Step) -> None:
        pose = self.layout.pose(step.next_observation)
        if step.terminated and step.reward < 0:  # an ending without a penalty is an arrival
            if self.model.settled:  # before that, the rough J is to blame
                self.values.note_loss(pose)
        elif np.isfinite(step.next_observation).all():
            self.values.note_sighting(pose)

    def _can_wait(self, episode: Episode) -> bool:
        """Tell whether J is still rough, and the target in no danger of escaping."""
        if self.layout.many_axes:  # a move by a J that is half found loses the target sooner
            return self.model.count < _FIRST_LOOK * self.layout.columns
        error = np.abs(episode.state[self.layout.features] - self.layout.goal).max()
        if error > _NEAR or self.model.age > _WAIT * self.layout.axes:
            return False
        return probes.strength(self.model.jacobian.at(episode.state)) == 1

    def _may_rest(self, episode: Episode) -> bool:
        """Tell whether the error is lost in the noise, and would stay so if the arm stood."""
        many = self.layout.many_axes
        if many and np.abs(episode.command).max() > _MOVING:
            return False  # which saves a tenth of a step's time
        errors = self._observer.errors(episode, np.array([0, _REST_TIME]))
        # Within its backlash, an axis can only hunt.
        play = _WITHIN_PLAY * self.motors.play @ np.abs(self.model.jacobian.at(episode.state).value)
        # Hysteresis: noise alone must not wake an arm that rests.
        noise = episode.predictor.variances[0] * (0.5 if episode.command.any() else 1.0)
        # One frame's noise is most of a degree of tilt, so many axes go by the mean of many frames.
        noise /= _AVERAGED if many else 1
        return bool((errors**2 < noise + play**2).all())

    def _probe(self, episode: Episode) -> Floats:
        """Return the probes' velocity, which also brings the axes back once they end."""
        layout, model, step = self.layout, self.model, float(episode.pace)
        strength = self._settings.exploration
        if model.latency.found:
            left = max(_MANY_PROBING if layout.many_axes else _PROBING, _PROBING_STEPS * step)
            left -= model.age
            strength *= probes.strength(model.jacobian.at(episode.state)) if left > 0 else 0
            if layout.many_axes:
                strength *= min(left / _FADING, 1)
        if not (strength and episode.tracking):
            return -self.probed / step * (np.abs(self.probed).max() > 1e-3)
        if layout.many_axes:
            local, weights = model.jacobian.at(episode.state), model.agility.feature_weights() ** 2
            power = local.value * weights @ local.value.T + local.covariances.T @ weights
            power *= self.motors.gains * self.motors.gains[:, None]
            aim = probes.chirp(layout, model.age + step, step, episode.state, power)
        else:
            aim = probes.sway(layout, self.clock + step, step, not model.latency.likely)
        return (strength * aim - self.probed) / step

    def _plan(
        self, episode: Episode, probed: Floats | float = 0.0, probing: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        """Return the best plan's first command, and how far its stages move the features.

        `probed` and `probing` are the probes' travel and velocity, which the plan must not undo.
        """
        layout, motors, step = self.layout, self.motors, float(episode.pace)
        travel, level = self._observer.under_way(episode)
        stages = horizon(motors, level - probing, step, self._settings.horizon)
        travel = motors.gains * (travel - probed)
        state = layout.moved(episode.state, travel + motors.gains * level * step / 2)
        local = self.model.jacobian.at(episode.state)
        blind = self.model.latency.seconds + motors.delay + step
        ends = motors.delay + np.append(0, stages.lengths.cumsum())
        errors = self._observer.errors(episode, ends, travel)
        weights = self.model.agility.feature_weights(errors[0])
        errors *= weights
        jacobian = motors.gains[:, None] * local.at(state) * weights
        covariance = local.covariances.T @ weights**2 * motors.gains * motors.gains[:, None]
        if episode.frames == 1:
            errors *= step / blind  # commands may be under way unseen, so a full move overshoots
        # The full pull of a far goal would drive every axis to its limit for the slightest gain.
        squares = (jacobian**2).sum(axis=1) + covariance.diagonal()
        reach = (
            _REACH * math.sqrt(squares @ layout.top_speeds**2) * (step + motors.ramp + motors.lag)
        )
        errors = errors[1:] - errors[0] * max(1 - reach / (math.hypot(*errors[0]) + 1e-30), 0)
        terms = [
            costs.tracking(stages, jacobian, errors),
            costs.move_suppression(stages, jacobian, covariance, blind),
            costs.effort(stages, jacobian, covariance),
        ]
        if layout.many_axes:
            terms.append(costs.smoothness(stages, jacobian, blind))
            if np.any(probing):  # later it would only pull spare axes from their posture
                terms.append(costs.model_variance(stages, covariance))
        if layout.spare_axes:
            strayed = (episode.travel[-1] + travel) / motors.gains
            value, uphill = self.values.at(layout.pose(state))
            terms.append(costs.posture(stages, jacobian, strayed, value, uphill / motors.gains))
        plan = best_plan(terms, self._limits(stages, state, episode.detour)).reshape(
            -1, layout.axes
        )
        return plan[0], (stages.travel.matrix @ plan + stages.travel.offset) @ jacobian / weights

    def _limits(self, stages: Horizon, state: Floats, way: Floats) -> list[limits.Limit]:
        layout, motors, speeds = self.layout, self.motors, self.layout.speeds
        if layout.positions.size:
            room = (layout.bounds + _MARGINS - state)[:, layout.positions]
            room = np.sort(room * layout.travel_per_position / motors.gains, axis=0)
            speeds = limits.speeds_within(room, speeds, stages.lengths[0])
            speeds = detour.speeds_on(way, speeds, motors.gains, layout.top_speeds)
        found = [limits.speed(stages, speeds, motors.ramp)]
        return [*found, limits.acceleration(stages, motors.ramp)] if motors.ramp else found
