"""Files as one zip archive that lists their hashes, and back. Only data is let in."""

import errno
import hashlib
import json
import re
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from dissensus.errors import DissensusError
from dissensus.models.encoder_files import FILE_KINDS
from dissensus.workspace.home import FORMAT

MANIFEST = "dissensus-run.json"
SAFE_PATH = re.compile(r"(\w[\w-]*/)*\w[\w. -]*", re.ASCII)
CHUNK = 1 << 20


class NotARun(DissensusError):
    """The file is damaged, or was never an exported run."""

    def __init__(self, why: str) -> None:
        super().__init__(f"This file can't be loaded as a run: {why}. Nothing was changed.")


def is_data(name: str) -> bool:
    """Whether a file of this name may be in an archive."""
    return bool(SAFE_PATH.fullmatch(name)) and name.endswith((*FILE_KINDS, ".parquet"))


def pack(files: Mapping[str, Path], target: Path | IO[bytes]) -> None:
    """Write these files under these names. Nothing is compressed: weights hardly shrink."""
    with zipfile.ZipFile(target, "w") as archive:
        hashes = {}
        for name, path in sorted(files.items()):
            with path.open("rb") as source, archive.open(name, "w", force_zip64=True) as entry:
                hashes[name] = _copy(source, entry)
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "sha256": hashes}, indent=2))


def unpack(source: Path | IO[bytes], folder: Path) -> None:
    """Write an archive's files into a folder, checking each against its hash."""
    try:
        with zipfile.ZipFile(source) as archive:
            for name, expected in _checked_listing(archive, folder).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(name) as entry, (folder / name).open("xb") as file:
                    if _copy(entry, file) != expected:
                        raise NotARun(f"its {name} has been altered")
    except (zipfile.BadZipFile, EOFError, NotImplementedError, RuntimeError) as error:
        raise NotARun("it is cut short, damaged or of another kind") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise
        raise NotARun("it is cut short, damaged or of another kind") from error
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise NotARun("it is damaged, or was not written by `dissensus export`") from error


def _checked_listing(archive: zipfile.ZipFile, folder: Path) -> dict[str, str]:
    entries = archive.infolist()
    if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
        raise NotARun("it was not written by `dissensus export`, or has been packed again")
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT:
        raise NotARun(f"it has format {manifest['format']}, so it needs a newer Dissensus")
    listed = manifest["sha256"]
    if sorted(entry.filename for entry in entries) != sorted([*listed, MANIFEST]):
        raise NotARun("files have been added to it or taken out")
    if not all(map(is_data, listed)):
        raise NotARun("it holds a file that no run has")
    if sum(entry.file_size for entry in entries) > shutil.disk_usage(folder).free:
        raise NotARun("the disk has no room for it")
    return listed


def _copy(source: IO[bytes], target: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := source.read(CHUNK):
        digest.update(chunk)
        target.write(chunk)
    return digest.hexdigest()
