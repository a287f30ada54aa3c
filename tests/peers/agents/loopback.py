"""Brings up loopback in a new network namespace, and runs the command in the arguments."""

import fcntl
import os
import socket
import struct
import sys

SET_INTERFACE_FLAGS: int = 0x8914
UP: int = 1

fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
os.execvp(sys.argv[1], sys.argv[1:])
