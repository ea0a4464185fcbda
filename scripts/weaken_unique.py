"""Makes the unique symbols of a 64-bit ELF library weak: weaken_unique.py LIBRARY

glibc binds GCC's unique symbols by name alone, whatever their version. So conda-forge's lavapipe,
with its LLVM, crashes in a process that also has the older LLVM of conda-forge's MLIR.
"""

import struct
import sys
from pathlib import Path

SHT_DYNSYM, STB_WEAK, STB_GNU_UNIQUE = 11, 2, 10


def weaken(path: Path) -> None:
    data = bytearray(path.read_bytes())
    first, step, count = struct.unpack_from("<Q10xHH", data, 0x28)
    for header in range(first, first + step * count, step):
        kind, start, size, symbol_size = struct.unpack_from("<4xI16xQQ16xQ", data, header)
        if kind == SHT_DYNSYM:
            for info in range(start + 4, start + size, symbol_size):
                if data[info] >> 4 == STB_GNU_UNIQUE:
                    data[info] = STB_WEAK << 4 | data[info] & 15
    # A new file, since the old one is a hard link into the installer's cache.
    draft = path.with_suffix(".draft")
    draft.write_bytes(data)
    draft.replace(path)


if __name__ == "__main__":
    weaken(Path(sys.argv[1]).resolve())
