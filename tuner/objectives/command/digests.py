"""A program's digest, which leaves out what differs between two builds of the same code."""

import struct
import zipfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from tuner.objectives import digest_files
from tuner.objectives.command.programs import ARCHIVES

_ELF = b"\x7fELF\x02\x01"  # 64 bits, little-endian
_SECTION = struct.Struct("<II16xQQ24x")  # name, type, offset, size
_NOT_IN_FILE = 8  # a section's type
_ABOUT_THE_BUILD = (b".debug_", b".zdebug_", b".note.gnu.build-id", b".note.go.buildid")
_MAX_PARSED_BYTES = 256 << 20


def digest_program(path: Path) -> str:
    if path.suffix in ARCHIVES:  # Its dates change at every build.
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            members = sorted((member.filename, member.CRC) for member in archive.infolist())
            return sha256(repr(members).encode()).hexdigest()[:32]
    with suppress(OSError, struct.error, LookupError), path.open("rb") as file:
        if file.peek().startswith(_ELF) and path.stat().st_size < _MAX_PARSED_BYTES:
            return _without_debugging(file.read())
    return digest_files([path])


def _without_debugging(elf: bytes) -> str:
    """With `-g`, a compiler records its folder, so a moved project would seem a new solver."""
    table, count, names_index = struct.unpack_from("<Q12xHH", elf, 40)
    sections = [_SECTION.unpack_from(elf, table + n * _SECTION.size) for n in range(count)]
    names = sections[names_index][2]
    digest, end = sha256(), table + count * _SECTION.size
    for name, kind, offset, size in sections:
        if kind != _NOT_IN_FILE:
            end = max(end, offset + size)
            if not elf.startswith(_ABOUT_THE_BUILD, names + name):
                digest.update(elf[offset : offset + size])
    digest.update(elf[end:])  # A self-extracting program keeps its code here.
    return digest.hexdigest()[:32]
