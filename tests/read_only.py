"""A folder that the system itself refuses to change, even if the tests run as root."""

import ctypes
import os
import sys
from contextlib import contextmanager

from tests.helpers import unavailable

CAPABILITIES_VERSION, OVERRIDE_MODES = 0x20080522, 1 << 1  # from linux/capability.h


@contextmanager
def read_only(folder):
    if sys.platform == "win32":
        unavailable("a folder's mode doesn't protect it on Windows")
    modes = {path: path.stat().st_mode for path in [folder, *folder.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        with _bound_by_modes():
            yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@contextmanager
def _bound_by_modes():
    """For a while, this thread gives up root's right to write whatever a file's mode is."""
    if os.geteuid() or sys.platform != "linux":
        yield
        return
    libc = ctypes.CDLL(None)
    header, usual = (ctypes.c_uint32 * 2)(CAPABILITIES_VERSION), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, usual) == 0
    assert libc.capset(header, (ctypes.c_uint32 * 6)(usual[0] & ~OVERRIDE_MODES, *usual[1:])) == 0
    try:
        yield
    finally:
        libc.capset(header, usual)
