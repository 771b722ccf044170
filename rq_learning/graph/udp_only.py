"""Keeping a process's Fast DDS off shared memory.

A process that is killed while it uses shared memory can lock a port there, which stalls the other
side for a second or hangs it. UDP has no such lock.
"""

import hashlib
import importlib.metadata
import os
import socket
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from rq_learning.paths import state_folder

_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_KILTED = 9  # rclpy's major version, from which on the second variable draws a warning
_TRANSPORT = "rq_learning_udp"
_LOOPBACK = "127.0.0.1"
_PEER_PORTS = 32  # participants a host that are sought without multicast, as in ROS


def keep_to_udp() -> None:
    """Select such a profile for this process, before ROS starts, and for its children."""
    profile, changes = _udp_profile(os.environ)
    for name in _PROFILE_VARIABLES:
        os.environ.pop(name, None)
    older = int(importlib.metadata.version("rclpy").partition(".")[0]) < _KILTED
    os.environ.update({_PROFILE_VARIABLES[older]: str(_stored(profile)), **changes})


def _stored(profile: bytes) -> Path:
    """Name the file by its content: runs share it, and killed ones leave no more behind."""
    folder = state_folder().with_name("rq_learning_dds")
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{os.getpid()}.draft"
    draft.write_bytes(profile)
    return draft.replace(folder / f"{hashlib.sha256(profile).hexdigest()[:16]}.xml")


def _udp_profile(environment: Mapping[str, str]) -> tuple[bytes, dict[str, str]]:
    """Return the user's profile without its shared memory, and the variables that it needs."""
    given = [
        environment[name]
        for name in _PROFILE_VARIABLES
        if os.path.isfile(environment.get(name, ""))
    ]
    document = ElementTree.parse(given[0]).getroot() if given else Element("profiles")
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]
    profiles = next(document.iter("profiles"), document)
    participant = profiles.find("participant[@is_default_profile='true']")
    if participant is None:
        attributes = {"profile_name": _TRANSPORT, "is_default_profile": "true"}
        participant = SubElement(profiles, "participant", attributes)
    rtps = _child(participant, "rtps")
    changes = {}

    shared = {each.findtext("transport_id") for each in profiles.iterfind(".//*[type='SHM']")}
    transports = _child(rtps, "userTransports")
    transports[:] = [each for each in transports if each.text not in shared]
    _child(rtps, "useBuiltinTransports").text = "false"
    peers = _local_peers(environment)
    if peers or not len(transports):
        descriptors = Element("transport_descriptors")
        profiles.insert(0, descriptors)
        udp = SubElement(descriptors, "transport_descriptor")
        for tag, text in (("transport_id", _TRANSPORT), ("type", "UDPv4")):
            SubElement(udp, tag).text = text
        SubElement(transports, "transport_id").text = _TRANSPORT
    if peers:
        # For these settings ROS itself would add shared memory, so the profile takes their place.
        changes = {
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
            "ROS_LOCALHOST_ONLY": "",
            "ROS_STATIC_PEERS": "",
        }
        SubElement(udp, "maxInitialPeersRange").text = str(_PEER_PORTS)
        if peers == [_LOOPBACK]:
            _child(udp, "interfaceWhiteList/address").text = _LOOPBACK
        SubElement(_child(rtps, "builtin/metatrafficUnicastLocatorList"), "locator")
        for peer in peers:
            locator = SubElement(_child(rtps, "builtin/initialPeersList"), "locator")
            _child(locator, "udpv4/address").text = peer
    return ElementTree.tostring(document), changes


def _local_peers(environment: Mapping[str, str]) -> list[str]:
    """Return the only hosts that discovery may reach, or nothing if it may use multicast."""
    if environment.get("ROS_LOCALHOST_ONLY") == "1":
        return [_LOOPBACK]
    humble = environment.get("ROS_DISTRO") == "humble"  # it has no discovery range
    if humble or environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "LOCALHOST":
        return []
    named = filter(None, environment.get("ROS_STATIC_PEERS", "").split(";"))
    return [_LOOPBACK, *map(socket.gethostbyname, named)]


def _child(parent: Element, path: str) -> Element:
    """Return the element at `path`, made if need be."""
    for tag in path.split("/"):
        found = parent.find(tag)
        parent = SubElement(parent, tag) if found is None else found
    return parent
