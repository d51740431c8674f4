"""Has Linux end this process if it, or anything that it starts, opens a socket.

Python's audit hooks would miss a socket that a compiled library opens.
"""

import ctypes
import platform
import struct

SOCKET_CALL = {"x86_64": 41, "aarch64": 198}.get(platform.machine()) if platform.system() == "Linux" else None
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
KILL, ALLOW = 0x80000000, 0x7FFF0000
NO_NEW_PRIVILEGES, SET_SECCOMP, FILTER = 38, 22, 2


def forbid_sockets():
    steps = [(LOAD, 0, 0, 0), (JUMP_IF_EQUAL, 0, 1, SOCKET_CALL), (RETURN, 0, 0, KILL), (RETURN, 0, 0, ALLOW)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) == 0
    assert prctl(SET_SECCOMP, FILTER, struct.pack("HP", len(steps), ctypes.addressof(program))) == 0
