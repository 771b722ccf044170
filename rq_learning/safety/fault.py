"""What a check reports when it stops the arm."""

from typing import Any, NamedTuple


class Fault(NamedTuple):
    """The cause in one line, and for how long [s] the sensors may have been wrong."""

    reason: str
    age: float = 0.0
    stalled: bool = False  # a joint did not follow, so a position setpoint has run ahead of it

    @classmethod
    def from_status(cls, status: Any) -> "Fault":
        """Read a DiagnosticStatus, from ROS or from a bag."""
        return cls(
            status.message, sum(float(pair.value) for pair in status.values if pair.key == "age")
        )
