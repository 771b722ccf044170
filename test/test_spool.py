"""The log and the bag wait for no disk, and tell of a failed one."""

import os
import threading

import numpy as np
import pytest
from rosbags.rosbag2 import Reader
from tasks import TASK

from rq_learning.runs.bag_writer import BagWriter
from rq_learning.runs.run_log import Row, RunLog

ROW = Row(TASK, 0.0, np.zeros(4), np.zeros(2), {})


def test_a_log_takes_steps_while_its_file_takes_none(tmp_path):
    os.mkfifo(tmp_path / "run.csv")  # opening it blocks until someone reads
    log = RunLog(tmp_path / "run.csv")
    for _ in range(10_000):
        log.add(ROW)
    threading.Thread(target=log.close).start()
    assert len((tmp_path / "run.csv").read_text().splitlines()) == 10_001


def test_a_failed_write_is_raised(tmp_path):
    log = RunLog(tmp_path / "absent" / "run.csv")
    log.add(ROW)
    with pytest.raises(FileNotFoundError):
        log.close()


def test_a_bag_takes_messages_while_the_disk_stalls(tmp_path, monkeypatch):
    stalled, recovered = threading.Event(), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: (stalled.set(), recovered.wait()))
    bag = BagWriter(tmp_path / "bag")
    for time in range(1000):
        bag.add("/a", "std_msgs/msg/String", time, b"data")
        assert stalled.wait(60)
    recovered.set()
    bag.close()
    with Reader(tmp_path / "bag") as reader:
        assert [time for _, time, _ in reader.messages()] == list(range(1000))
