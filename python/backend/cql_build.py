"""The build backend (PEP 517): make builds the package, and this puts it in a wheel.

It needs only the standard library, so pip has nothing to download. CQL_BUILD may name another
folder than build/ for the objects."""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
METADATA = """\
Metadata-Version: 2.1
Name: cql
Version: {version}
Summary: Continuous SQL over data frames, files and live streams
Requires-Python: >=3.10
"""
WHEEL = """\
Wheel-Version: 1.0
Generator: cql_build
Root-Is-Purelib: false
Tag: {tag}
"""


class UnsupportedOperation(Exception):
    pass


def check_needs(include: Path) -> None:
    if not (ROOT / "engine/cql.h").exists():
        sys.exit("The package is built from cql's sources, so python/ must stay among them.")
    missing = [] if shutil.which("make") else ["make"]
    missing += [] if (include / "Python.h").exists() else ["python3-dev"]
    command = ["sh", str(ROOT / "packaging/dependencies.sh"), "--list", "build"]
    missing += subprocess.run(command, capture_output=True, text=True).stderr.split(":")[-1].split()
    if missing:
        sys.exit(
            "cql cannot be built until these are installed. On Debian or Ubuntu, run:\n"
            f"    sudo apt-get install {' '.join(missing)}"
        )


def make_package(build: Path, include: Path) -> dict[str, bytes]:
    """Its files, by their names in the wheel."""
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    variables = [f"BUILD={build}", f"PYTHON_INCLUDE={include}"]
    if subprocess.run(["make", "-s", jobs, "python-package", *variables], cwd=ROOT).returncode:
        sys.exit("cql could not be built; the reason is above.")
    files = sorted(path for path in (ROOT / build / "python/cql").iterdir() if path.is_file())
    return {f"cql/{path.name}": path.read_bytes() for path in files}


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def write_wheel(folder: Path, files: dict[str, bytes]) -> str:
    version = re.findall(r'define CQL_VERSION "(.*)"', (ROOT / "engine/cql.h").read_text())[0]
    tag = "cp310-abi3-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    name, info = f"cql-{version}-{tag}.whl", f"cql-{version}.dist-info"
    files[f"{info}/METADATA"] = METADATA.format(version=version).encode()
    files[f"{info}/WHEEL"] = WHEEL.format(tag=tag).encode()
    files[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    record = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()
    with zipfile.ZipFile(folder / name, "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if content.startswith(b"\x7fELF") else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    include = Path(sysconfig.get_path("include"))
    check_needs(include)
    with tempfile.TemporaryDirectory() as scratch:
        build = os.environ.get("CQL_BUILD") or ("build" if os.access(ROOT, os.W_OK) else scratch)
        return write_wheel(Path(wheel_directory), make_package(Path(build), include))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the package needs all of cql's sources, which `make dist` gives")
