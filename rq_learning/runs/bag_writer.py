"""Writing a rosbag2 MCAP bag that is whole on the disk at all times."""

import copy
import os
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Final, NamedTuple

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from rq_learning.errors import InputError
from rq_learning.runs.bag_format import MCAP_ENDING, RECORDED
from rq_learning.spool import Spool

# The oldest that rosbags writes, and so the one that most ROS releases read.
_BAG_VERSION: Final = 8


class _Message(NamedTuple):
    topic: str
    kind: str
    time: int
    data: bytes


class BagWriter:
    """A new bag in `folder`. Playing it moves nothing, since no topic keeps its live name."""

    def __init__(self, folder: Path) -> None:
        if os.path.lexists(folder):
            raise InputError(f"{folder} exists; a bag needs a new folder")
        self._writer = Writer(folder, version=_BAG_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._types = get_typestore(Stores.ROS2_HUMBLE)
        self._connections: dict[str, Connection] = {}
        self._spool = Spool(self._write)

    def add(self, topic: str, kind: str, time: int, data: bytes) -> None:
        """Record a serialised message of an absolute topic at `time` [ns], without waiting."""
        self._spool.add(_Message(topic, kind, time, data))

    def close(self) -> None:
        """Write the rest, and the index."""
        self._spool.close()
        self._writer.close()

    def _write(self, batch: list[_Message]) -> None:
        for topic, kind, time, data in batch:
            if topic not in self._connections:
                self._connections[topic] = self._writer.add_connection(
                    RECORDED + topic, kind, typestore=self._types
                )
            self._writer.write(self._connections[topic], time, data)
        self._complete_for_now()

    def _complete_for_now(self) -> None:
        """End the file and describe it. rosbags itself would do so only on closing."""
        storage: Any = self._writer.storage
        if storage.chunk.msgs:
            storage.close_chunk()
        storage.bio.write(MCAP_ENDING)
        storage.bio.flush()
        os.fsync(storage.bio.fileno())
        storage.bio.seek(-len(MCAP_ENDING), os.SEEK_CUR)  # the next batch goes over the ending
        # Closing a writer that has no file of its own writes just metadata.yaml.
        describer: Any = copy.copy(self._writer)
        describer.storage = SimpleNamespace(path=storage.path, close=lambda *_: None)
        describer.close()
