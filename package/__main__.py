"""Builds the OpenWrt packages without the SDK: python -m package dist"""

import argparse
from pathlib import Path

from package import formats
from package.contents import PACKAGES, ROOT, VERSION, files_of


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m package", description="Build the .ipk and .apk packages.")
    parser.add_argument("folder", type=Path, help="where to write")
    parser.add_argument(
        "--wheels", type=Path, default=ROOT / "build/wheels", help="where downloaded libraries are kept"
    )
    parser.add_argument("--unpacked", choices=PACKAGES, help="write this package's files instead, as the feed does")
    args = parser.parse_args()
    if args.unpacked:
        for path, (data, mode) in files_of(PACKAGES[args.unpacked], args.wheels).items():
            _write(args.folder / path, data).chmod(mode)
        return
    for name, package in PACKAGES.items():
        files = files_of(package, args.wheels)
        for file_name, build in ((f"{name}_{VERSION}_all.ipk", formats.ipk), (f"{name}-{VERSION}.apk", formats.apk)):
            written = _write(args.folder / file_name, build(package, files))
            print(f"{written}  {written.stat().st_size / 1000:,.0f} kB")


def _write(path: Path, data: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


if __name__ == "__main__":
    main()
