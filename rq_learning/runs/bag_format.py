"""What the writer and the reader of bags agree on."""

# Every recorded topic is moved below this, where no controller and none of our nodes listens.
RECORDED = "/recorded"

MCAP_MAGIC = b"\x89MCAP0\r\n"
DATA_END, FOOTER = 0x0F, 0x02


def _blank_record(opcode: int, size: int) -> bytes:
    return bytes([opcode]) + size.to_bytes(8, "little") + bytes(size)


# After any whole record, this completes an MCAP file: no checksum, no index.
MCAP_ENDING = _blank_record(DATA_END, 4) + _blank_record(FOOTER, 20) + MCAP_MAGIC
