"""The bank of ways in which a target may move.

Each is a point p whose velocity v is white noise w through two poles λ₁ and λ₂:

    ṗ = v + tremor,    v̈ = (λ₁ + λ₂)·v̇ − λ₁λ₂·v + w

Variances are in units of the measurement noise's, so the bank suits any feature. A model's
*bandwidth* is about that of its Kalman filter.
"""

import functools

import numpy as np

from rq_learning.arrays import Floats, Indices

_FRAME = 1 / 30  # [s] the frame time at which the bandwidths hold
_WHITE = 100.0  # [1/s] a pole so fast that the acceleration is white from frame to frame


def _models() -> list[tuple[complex, complex, float, float]]:
    """Return λ₁, λ₂ and the densities of w and the white tremor, over what an arm can follow."""
    resting = [(-1.0 + 0j, -_WHITE + 0j, 1e-3 * _WHITE**2, 0.0)]
    wandering = [
        (-1 / persistence + 0j, -_WHITE + 0j, density * _WHITE**2, density * abruptness**2)
        for persistence, abruptness in ((0.7, 0.04), (1.4, 0.0), (1000.0, 0.0))  # [s]
        for density in _FRAME * np.geomspace(2, 128, 13) ** 4
    ]
    smooth = [(frequency, 0.7, np.geomspace(4, 45, 8)) for frequency in (1.0, 4.0)]
    periodic = [(each, 1e-4, np.geomspace(3, 18, 4)) for each in np.arange(0.5, 8.1, 0.3)]
    swaying = []
    for frequency, damping, bandwidths in smooth + periodic:  # [rad/s], ratio, [rad/s]
        pole = frequency * complex(-damping, (1 - damping**2) ** 0.5)
        swaying += [(pole, pole.conjugate(), _FRAME * each**6, 0.0) for each in bandwidths]
    return resting + wandering + swaying


_TABLE = np.array(_models())
COUNT, RESTING = len(_TABLE), 0
LADDER = np.array([RESTING, *range(14, 27, 2)])  # from rest to the most agile wandering
POLES = np.column_stack([np.zeros(COUNT), _TABLE[:, :2]])
SWAYING = POLES[:, 1].imag != 0
_DENSITIES, _TREMORS = _TABLE[:, 2:].real.T
# The variances of (p, v, v̇) where nothing is known: hundreds of noise widths may pass in a second.
VAGUE = np.repeat([[10.0], [1e5], [1e6]], COUNT, axis=1)
VAGUE[1:, RESTING] = 0
# For the state (p, v, v̇), F = Σ over the poles of part·exp(pole·duration).
_MODES = POLES[:, None, :] ** np.arange(3)[:, None]
_PARTS = np.einsum("mip,mpj->mijp", _MODES, np.linalg.inv(_MODES))


def agility_gaps(step: float) -> Floats:
    """Return how unlike each model is to wandering that a filter follows in a step or two.

    That is the safe guess for a target that is not yet known. `step` is in seconds.
    """
    gaps = np.abs(np.log(_DENSITIES / _WHITE**2 * step**3 / 10))
    return np.where((POLES[:, 1].real < -0.1) & (POLES[:, 2] == -_WHITE), gaps, np.inf)


def transition(duration: float) -> tuple[Floats, Floats, Floats]:
    """Return F, Q and F·VAGUE·Fᵀ, by (3, 3, model), for x′ = F·x + noise of covariance Q."""
    return _transition(max(round(1000 * duration), 1))


@functools.lru_cache(maxsize=256)
def _transition(milliseconds: int) -> tuple[Floats, Floats, Floats]:
    duration = milliseconds / 1000
    forward = np.einsum("mijp,mp->ijm", _PARTS, np.exp(POLES * duration)).real.copy()
    rates = POLES[:, :, None] + POLES[:, None, :]
    rates[:, 0, 0] = 1e-30  # in the limit, the integral below is the duration
    driven = _PARTS[:, :, 2]
    noise = driven @ (np.expm1(rates * duration) / rates) @ driven.swapaxes(1, 2)
    noise = (_DENSITIES * noise.real.T).copy()
    noise[0, 0] += _TREMORS * duration
    return forward, noise, np.einsum("ijm,jm,kjm->ikm", forward, VAGUE, forward)


def forecast(models: Indices, states: Floats, durations: Floats) -> Floats:
    """Return the sum of p over `models` after each duration, for states by (3, feature, model)."""
    modes = np.einsum("mjp,jfm->mpf", _PARTS[models, 0], states).reshape(3 * len(models), -1)
    return (np.exp(durations[:, None] * POLES[models].ravel()) @ modes).real


def change_covariance(model: int, times: Floats) -> Floats:
    """Return the covariance of the measured changes of p between successive times.

    The velocity's autocovariance is Σ cᵢ·exp(λᵢτ), so p changes over τ with a variance of
    2·Σ cᵢ·(exp(λᵢτ) − 1 − λᵢτ) / λᵢ².
    """
    poles = POLES[model, 1:]
    shares = _DENSITIES[model] / (2 * poles * (poles**2 - poles[::-1] ** 2)) / poles**2
    later, earlier = _pairs(len(times))
    lags = times[later] - times[earlier]
    halves = _TREMORS[model] * lags / 2
    # A complex pole's partner adds the same real part.
    for pole, share in [(poles[0], 2 * shares[0])] if poles[0].imag else np.real([poles, shares]).T:
        halves += (share * (np.exp(pole * lags) - 1 - pole * lags)).real
    covariance = np.eye(len(times))
    covariance[later, earlier] = covariance[earlier, later] = -halves
    return np.diff(np.diff(covariance, axis=0), axis=1)


@functools.cache
def _pairs(count: int) -> tuple[Indices, ...]:
    return np.tril_indices(count, -1)
