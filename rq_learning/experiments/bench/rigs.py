"""The rigs of the comparison, as keyword arguments of the tracking env."""

import math
from typing import Any

import numpy as np

Options = dict[str, Any]

NOMINAL, RANDOM = "nominal", "random"
_FIXED: dict[str, Options] = {
    NOMINAL: {},
    "camera turned": {},  # by an angle that the seed draws
    "mirrored": {"mirrored": True},
    "motor reversed": {"motor_gains": [1.0, -1.0]},
    "other links": {"link_lengths": [0.45, 0.2]},
    "commands late": {"command_delay": 1},
    "non-turning camera": {"overhead": True},
}
RIGS = (*_FIXED, RANDOM)


def rig_options(name: str, seed: int) -> Options:
    """Return the rig that a seed meets under that name."""
    rng = np.random.default_rng([seed, RIGS.index(name)])
    yaw = {"camera_yaw": rng.uniform(-math.pi, math.pi)}
    if name != RANDOM:
        return yaw if name == "camera turned" else _FIXED[name]
    return yaw | {
        "link_lengths": [rng.uniform(0.22, 0.45), rng.uniform(0.18, 0.35)],
        "motor_gains": (rng.choice([-1, 1], 2) * rng.uniform(0.7, 1.4, 2)).tolist(),
        "mirrored": rng.random() < 0.5,
        "overhead": rng.random() < 0.25,
        "command_delay": int(rng.random() < 0.25),
        "target_speed": rng.uniform(0.05, 0.1),
        "noise": rng.uniform(0.0002, 0.001),
    }
