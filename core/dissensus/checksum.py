"""A checksum for safetensors files, which have none: damaged weights would load, and be wrong.

Save a file with `BLANK` among its metadata, and `seal` it. The checksum is the SHA-256 of the
file as it was then.
"""

import hashlib
import re
from pathlib import Path
from typing import BinaryIO

BLANK = {"sha256": "0" * 64}
LONGEST_HEADER = 100_000_000  # as in safetensors


def seal(path: Path) -> None:
    """Fill in the blank."""
    with path.open("rb+") as file:
        found, digest = _checksums(file)
        file.seek(found.start(1))
        file.write(digest)


def verified(path: Path) -> Path:
    """The path of a file that is as it was sealed; otherwise a `ValueError`."""
    with path.open("rb") as file:
        found, digest = _checksums(file)
    if found[1] != digest:
        raise ValueError("the file has changed since it was written")
    return path


def _checksums(file: BinaryIO) -> tuple[re.Match[bytes], bytes]:
    """The one in the header, and the one that belongs there."""
    header = file.read(8)
    header += file.read(min(int.from_bytes(header, "little"), LONGEST_HEADER))
    if not (found := re.search(rb'"sha256":"([0-9a-f]{64})"', header)):
        raise ValueError("the file has no checksum")
    digest = hashlib.sha256(header.replace(found[1], BLANK["sha256"].encode(), 1))
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return found, digest.hexdigest().encode()
