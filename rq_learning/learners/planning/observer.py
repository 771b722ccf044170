"""The observer: from late, noisy and missing frames to the features as they are now.

features(now + τ) = predictor(latency + τ) + J·(travel that no frame has shown yet)
"""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning import backlash, detour
from rq_learning.learners.planning.episode import Episode
from rq_learning.learners.planning.layout import Layout
from rq_learning.learners.planning.motors import Motors
from rq_learning.learners.planning.visual_model import VisualModel
from rq_learning.learners.planning.window import Change, Frame

# The variance, in the arm's own motion², that lets the target or the camera turn right round.
_REVERSAL = 0.1
_JUMP = 4.0  # how much larger the innovations are taken to be after a jump
_PERSISTENCE = 10  # [frames] over which an error of J adds up, as the arm keeps its direction


class Observer:
    """Applies what has been learned to episodes. It learns nothing itself."""

    def __init__(self, layout: Layout, model: VisualModel, motors: Motors) -> None:
        self._layout, self._model, self._motors = layout, model, motors

    def add_frame(self, episode: Episode, state: Floats, duration: float) -> Frame:
        """Bring an episode up to a frame that came `duration` [s] after the last."""
        layout, predictor, features = self._layout, episode.predictor, state[self._layout.features]
        travel = self._move(episode, state, duration) if episode.frames else np.zeros(layout.axes)
        seen, change = math.isfinite(features.sum()), None
        if episode.tracking:
            episode.unseen += duration
            change = self._follow(episode, state, duration)
            # One wild reading is a false detection. A second means that the target has jumped.
            if seen and change is None and not episode.rejected:
                seen, episode.rejected[...] = False, 1
        if seen:
            if change is None:
                predictor.start(features)
            if change is None and episode.rejected:
                predictor.reset_losses(float(episode.pace))
                predictor.variances[:] *= _JUMP**2
            episode.reading[:], episode.unseen[...], episode.rejected[...] = features, 0, 0
        episode.observed[:] = episode.state[:] = state
        if not seen:
            expected = predictor.forecast(np.zeros(1))[0]
            episode.state[layout.features] = np.clip(expected, *layout.bounds[:, layout.features])
        if layout.positions.size == layout.features.size == 2 and self._model.settled:
            detour.update(episode, layout, self._model.jacobian.at(episode.state), travel)
        episode.frames += 1
        episode.answered[...] = 0
        return Frame(duration, travel, episode.state, seen, change)

    def errors(self, episode: Episode, ahead: Floats, travel: Floats | float = 0.0) -> Floats:
        """Return the features less the goal at times from now [s], after some more travel."""
        latency, local = self._model.latency.seconds, self._model.jacobian.at(episode.state)
        unseen = episode.travel[-1] - episode.travel_at(np.array([-latency]))[0]
        jacobian = local.at(self._layout.moved(episode.state, (travel - unseen) / 2))
        features = episode.predictor.forecast(latency + ahead) + (unseen + travel) @ jacobian
        return features - self._layout.goal

    def under_way(self, episode: Episode) -> tuple[Floats, Floats]:
        """Return the commanded travel that is still to come, and the motors' level after it."""
        delay, travel, level = self._motors.delay, 0 * episode.level, episode.level
        if delay:
            steps = min(math.ceil(delay / episode.pace - 1e-6), 4)
            length = delay / steps
            for command in episode.mean_commands(np.linspace(-delay, -length, steps), length):
                mean, level = self._motors.respond(level, command, length)
                travel = travel + length * mean
        return travel, level

    def _move(self, episode: Episode, state: Floats, duration: float) -> Floats:
        """Note the axes' travel: as measured, or else as the motor model has it."""
        layout, motors, command = self._layout, self._motors, episode.command
        if not layout.positions.size:
            mean, episode.level[:] = motors.respond(episode.level, command, duration)
            episode.add_frame(duration, duration * mean)
            return duration * mean
        travel = (state - episode.state)[layout.positions] * layout.travel_per_position
        episode.add_frame(duration, backlash.follow(episode.slack, travel, motors.play))
        if motors.delay:
            (command,) = episode.mean_commands(np.full(1, -duration - motors.delay), duration)
        episode.level[:] = motors.respond(episode.level, command, duration)[1]
        return travel

    def _follow(self, episode: Episode, state: Floats, duration: float) -> Change | None:
        """Step the predictor. Return the features' change, if they were seen and believed."""
        layout, latency, predictor = self._layout, self._model.latency, episode.predictor
        before, after = episode.travel_at(np.array([-duration, 0]) - latency.seconds)
        local, move = self._model.jacobian.at(episode.state), after - before
        own = move @ local.at(
            layout.moved(episode.state, (before + after) / 2 - episode.travel[-2])
        )
        features = state[layout.features]
        if not math.isfinite(features.sum()):
            predictor.advance(duration, own)
            return None
        # A feature that a bound held back would have gone on, presumably as predicted.
        side = np.array([-1, 1]) @ layout.on_bounds(state)[:, layout.features]
        held = side * np.maximum(side * (episode.reading + own - features), 0)
        predictor.advance(duration, own - held)
        steps = float(episode.unseen / episode.pace)
        extra_variance = move @ local.covariances @ move + _REVERSAL * (own @ own)
        if layout.many_axes:
            predictor.blur(_PERSISTENCE * (move @ local.covariances @ move))
        extra_variance += predictor.variances[0] * max(
            steps**3 - 1, 0
        )  # as the target strays unseen
        if episode.frames < 3 or not latency.found:
            extra_variance += 1
        if predictor.correct(
            features, duration, extra_variance, bool(episode.frames > 2) and steps < 2.5
        ):
            expected = own if episode.unseen == duration and not side.any() else None
            return Change(features + held - episode.reading, move, expected, local.covariances)
        return None
