"""usage: pack.py FILES VERSION GLIBC OUT

Packs the folder FILES as a wheel in OUT, and prints its name. It uses only the standard library, so that pip can build
from a git URL with no index.
"""

import base64
import csv
import hashlib
import io
import platform
import sys
import zipfile
from pathlib import Path

METADATA = """Metadata-Version: 2.1
Name: tunefarm
Version: {version}
Summary: A distributed tuning farm for GPU kernels
Requires-Python: >=3.10
Requires-Dist: numpy>=1.22
"""
# The first that comes with the libstdc++ of g++ 12.
OLDEST_GLIBC = (2, 35)


def pack(files: Path, version: str, glibc: str, out: Path) -> str:
    major, minor = max(OLDEST_GLIBC, tuple(map(int, glibc.split(".")[:2])))
    tag = f"py3-none-manylinux_{major}_{minor}_{platform.machine()}"
    info = files / f"tunefarm-{version}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(METADATA.format(version=version))
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: tunefarm\nRoot-Is-Purelib: false\nTag: {tag}\n")
    (info / "entry_points.txt").write_text("[console_scripts]\ntunefarm = tunefarm.__main__:main\n")
    name = f"tunefarm-{version}-{tag}.whl"
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(out / name, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for file in sorted(files.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                wheel.write(file, file.relative_to(files))
                digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest()).decode().rstrip("=")
                rows.writerow([file.relative_to(files), f"sha256={digest}", file.stat().st_size])
        rows.writerow([f"{info.name}/RECORD", "", ""])
        wheel.writestr(f"{info.name}/RECORD", record.getvalue())
    return name


if __name__ == "__main__":
    print(pack(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(sys.argv[4])))
