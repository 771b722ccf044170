"""Opening a rosbag2 bag as its recorder left it: finished, killed, or without its metadata."""

import contextlib
import os
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml
from rosbags.rosbag2 import Reader

from rq_learning.errors import InputError
from rq_learning.runs.bag_format import DATA_END, FOOTER, MCAP_ENDING, MCAP_MAGIC

_METADATA = "metadata.yaml"
_RECORD_START = struct.Struct("<BQ")  # opcode, length


@contextlib.contextmanager
def opened_bag(path: Path) -> Iterator[list[Reader]]:
    """Yield readers that together hold a bag's folder, or one file of it. The bag is unchanged."""
    path = path.parent if path.name == _METADATA else path
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        stores = [each for each in files if each.suffix in (".mcap", ".db3") and _size(each)]
        whole = [_whole(each, scratch) for each in stores]
        described = _size(path / _METADATA) > 0
        if described and whole == stores:
            yield [stack.enter_context(Reader(path))]
            return
        if packed := [each for each in files if each.suffix == ".zstd"]:
            raise InputError(f"{packed[0]} is packed; give its finished bag's folder, or unpack it")
        if not whole:
            raise InputError(f"{path} is not a bag: it holds no .mcap or .db3 data")
        readers = [stack.enter_context(Reader(each)) for each in whole]
        if described and sum(each.message_count for each in readers) < _promised(path / _METADATA):
            raise EOFError(f"it holds less than {_METADATA} says; remove that to use what is left")
        yield readers


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _promised(metadata: Path) -> int:
    description = yaml.safe_load(metadata.read_bytes())
    return int(description["rosbag2_bagfile_information"]["message_count"])


def _whole(store: Path, scratch: Path) -> Path:
    """Return the file itself if its recorder finished it, else a finished copy."""
    return (_whole_mcap if store.suffix == ".mcap" else _whole_database)(store, scratch)


def _whole_mcap(store: Path, scratch: Path) -> Path:
    size, end = _size(store), len(MCAP_MAGIC)
    with store.open("rb") as file:
        file.seek(max(size - len(MCAP_MAGIC), 1))
        if file.read() == MCAP_MAGIC:
            return store
        while end + _RECORD_START.size <= size:
            file.seek(end)
            opcode, length = _RECORD_START.unpack(file.read(_RECORD_START.size))
            # No record has opcode 0: those are the zeros that a power cut leaves.
            if opcode in (0, DATA_END, FOOTER) or file.tell() + length > size:
                break
            end = file.tell() + length
    copy = Path(shutil.copyfile(store, scratch / store.name))
    os.truncate(copy, end)
    with copy.open("ab") as file:
        file.write(MCAP_ENDING)
    return copy


def _whole_database(store: Path, scratch: Path) -> Path:
    journals = [store.with_name(store.name + ending) for ending in ("-wal", "-journal")]
    journals = [each for each in journals if _size(each)]
    if not journals:
        return store
    for each in (store, *journals):
        shutil.copyfile(each, scratch / each.name)
    with contextlib.closing(sqlite3.connect(scratch / store.name)) as database:
        database.execute("PRAGMA journal_mode=DELETE")  # folds in what rosbags would not look at
    return scratch / store.name
