"""Write the README's second animation: `python tools/film_arm.py docs/images/arm.gif`."""

import sys
from pathlib import Path

import cv2
import gymnasium as gym

import rq_learning
from rq_learning.runs.video_file import write_gif

SEED, STEPS, EVERY = 1000, 300, 3


def main() -> None:
    env = gym.make("rq_learning/ArmTracking-v0", render_mode="rgb_array", mount_seed=SEED)
    task, frames = env.get_wrapper_attr("task"), []
    learner = rq_learning.PlanningClusterQ(env, seed=SEED, period=task.period, **task.hints)
    for step in range(EVERY, STEPS + 1, EVERY):
        learner.learn(EVERY)
        frames.append(frame := env.render())
        caption = f"{step * task.period:.1f} s from scratch"
        cv2.putText(frame, caption, (8, 230), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0))
    write_gif(frames, EVERY * task.period, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
