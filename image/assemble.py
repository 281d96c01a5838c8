"""Assemble the sandbox's root filesystem from the Python that runs this script.

The root holds that Python, the locked parsers, the guest package, the shared libraries they need,
bytecode, the OCR models and the seccomp program; no shell and no pip. It takes neither root nor an
engine.
Progress goes to stdout, a line a step.
"""

import argparse
import json
import os
import re
import shutil
import stat
import subprocess
import sys
import sysconfig
from pathlib import Path

HERE = Path(__file__).resolve().parent
VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"

_UNUSED_STDLIB = shutil.ignore_patterns(
    *("site-packages", "dist-packages", "sitecustomize.py", "usercustomize.py", "*.pth"),
    *("__pycache__", "test", "tests", "config-*", "ensurepip", "venv", "distutils", "lib2to3"),
    *("idlelib", "tkinter", "turtle*", "pydoc_data", "curses", "sqlite3", "dbm"),
    *("_test*", "_ctypes_test*", "xx*", "_xx*", "_tkinter*", "_sqlite3*", "_curses*", "_ssl.*"),
    *("readline*", "_dbm*", "_gdbm*", "nis.*", "ossaudiodev*", "_crypt.*"),
)
_UNUSED_PARSER_FILES = (
    *("bin", "*.pth", "olefile/olefile2.py", "Cryptodome/SelfTest", "lxml/includes"),
    *("pymupdf/mupdf-devel", "pymupdf/layout", "pymupdf4llm", "lxml/objectify.*"),
    *("PIL/_avif.*", "pillow.libs/libavif*", "PIL/_imagingtk.*"),
    *("*/*.c", "*/*.h", "*/*.pyx", "*/*.pxd", "*/*.pxi", "*/*.pyi"),
)
# Two codecs of py7zr, with their modules, have no wheels for Python 3.15. Few archives use them,
# but py7zr imports them, so a module that refuses its work takes the place of each.
_WITHOUT_WHEELS = {"inflate64": "inflate64", "pybcj": "bcj"} if sys.version_info >= (3, 15) else {}
_ABSENT_CODEC = """
def __getattr__(name):
    if name.startswith("_"):
        raise AttributeError(name)
    from py7zr.exceptions import UnsupportedCompressionMethodError
    raise UnsupportedCompressionMethodError(name, f"{__name__} has no wheel for this Python")
"""
# Run by the root's own Python, with the native modules as its arguments.
_TRIAL = """
import ctypes, pyexpat, sys, zlib, sandboxx_guest
for module in sys.argv[1:]:
    ctypes.CDLL(module)
"""


def _link(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every filesystem has hard links
        shutil.copy(source, target)


def library_places(listing: str, python: Path) -> dict[str, str]:
    """From the output of ldd: where in the root each of the host's libraries must lie."""
    places: dict[str, str] = {}
    for name, path in re.findall(r"^\t(?:(\S+) => )?(/.*) \(0x", listing, re.MULTILINE):
        asked = (name or path).replace("$ORIGIN", str(python.parent))
        if asked.startswith(f"{python.parent}/"):  # the interpreter names it relative to itself
            place = os.path.normpath(asked.replace(str(python.parent), "opt/python/bin", 1))
        elif asked.startswith("/"):  # the loader
            place = asked[1:]
        else:
            place = f"lib/{Path(asked).name}"
        places.setdefault(place, path)
    return places


def run(*command: str | Path, advice: str = "", **environment: str) -> None:
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        lines = (done.stderr or done.stdout).strip().splitlines() or ["no message"]
        cause = next((line for line in lines if line.startswith("ERROR")), lines[-1])[:200]
        sys.exit(f"{cause}; {advice}" if advice else cause)


class Root:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.python = path / "opt/python/bin/python3"
        self.stdlib = path / "opt/python" / sys.platlibdir / VERSION
        self.packages = path / "opt/sandboxx"
        self.inputs: list[str] = []  # the host's files that went in

    def copy(self, source: str | Path, target: str | Path) -> None:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        self.inputs.append(str(source))

    def add_python(self) -> None:
        self.copy(Path(sys.executable).resolve(), self.python)
        stdlib = Path(os.__file__).parent
        shutil.copytree(stdlib, self.stdlib, ignore=_UNUSED_STDLIB, copy_function=self.copy)
        extensions = self.stdlib / "lib-dynload"
        if not extensions.exists():
            shared = sysconfig.get_config_var("DESTSHARED")
            shutil.copytree(shared, extensions, ignore=_UNUSED_STDLIB, copy_function=self.copy)
        # This file fixes sys.path, and turns off `site` and the PYTHON* variables.
        folders = (self.stdlib, extensions, self.packages)
        listing = "".join(f"{os.path.relpath(f, self.python.parent)}\n" for f in folders)
        self.python.with_name("python3._pth").write_text(listing)

    def add_parsers(self) -> None:
        wheels = HERE / "wheels"  # there when the host has fetched them for a build container
        entries = (HERE / "requirements.txt").read_text().replace("\\\n", "").splitlines()
        lock = self.path / "requirements.txt"
        lock.write_text("\n".join(e for e in entries if e.split("==")[0] not in _WITHOUT_WHEELS))
        run(
            *(sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-user"),
            *("--require-hashes", "--no-deps", "--only-binary=:all:", "--target", self.packages),
            *(("--no-index", "--find-links", wheels) if wheels.is_dir() else ()),
            *("--requirement", lock),
            advice=f"check that pip reaches its index, and that it has wheels for {VERSION}",
        )
        lock.unlink()
        for module in _WITHOUT_WHEELS.values():
            (self.packages / f"{module}.py").write_text(_ABSENT_CODEC)
        for pattern in _UNUSED_PARSER_FILES:
            for path in self.packages.glob(pattern):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def link_base(self, other: Path) -> None:
        """Take all but the guest and the models from a root of the same Python and parsers."""
        own = shutil.ignore_patterns("sandboxx_guest", "seccomp.bpf", "tessdata")
        shutil.copytree(other, self.path, ignore=own, copy_function=_link)

    def add_guest(self, guest: Path) -> None:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(guest, self.packages / "sandboxx_guest", ignore=ignore)
        rules = (HERE / "seccomp_rules.py", self.packages / "seccomp.bpf")
        run(sys.executable, "-B", "-S", *rules, PYTHONPATH=str(self.packages))

    def add_models(self, models: list[Path]) -> None:
        """They are large, so they are linked, unless `finish` would change the original's mode."""
        folder = self.packages / "tessdata"
        folder.mkdir()
        for model in {model.name: model for model in models}.values():
            place = _link if stat.S_IMODE(model.stat().st_mode) == 0o644 else shutil.copy
            place(model.resolve(), folder / model.name)

    def add_libraries(self) -> None:
        # The host's originals are asked, since a copy may have lost its relative search path.
        binaries = [self.inputs[0], *(name for name in self.inputs if name.endswith(".so"))]
        binaries += map(str, self.packages.rglob("*.so*"))
        listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
        for place, path in library_places(listing, Path(self.inputs[0])).items():
            if not Path(path).resolve().is_relative_to(self.path):
                self.copy(path, self.path / place)

    def finish(self, *folders: Path) -> None:
        """Compile these folders, and let anyone read the root."""
        compiler = (sys.executable, "-m", "compileall", "-q", "-j0", "-s", self.path, "-p", "/")
        run(*compiler, "--invalidation-mode=unchecked-hash", *folders, PYTHONPYCACHEPREFIX="")
        for mount_point in ("proc", "dev"):
            (self.path / mount_point).mkdir(exist_ok=True)
        for device in ("null", "urandom"):
            (self.path / "dev" / device).touch()
        for path in (self.path, *self.path.rglob("*")):
            mode = path.stat().st_mode
            wanted = 0o755 if stat.S_ISDIR(mode) or mode & 0o100 else 0o644
            if stat.S_IMODE(mode) != wanted:
                path.chmod(wanted)

    def start_once(self, modules: list[Path]) -> None:
        """Start its Python with its own loader and libraries, which takes no privilege."""
        loader = next(self.path.glob("lib*/ld-*.so*"), None)
        if loader is None:
            sys.exit(f"{sys.executable} is not linked against glibc; use another Python, or --base")
        command: list[str | Path] = [loader, "--inhibit-cache", "--library-path", self.path / "lib"]
        command += [self.python, "-Bc", _TRIAL, *modules]
        done = subprocess.run(command, env={}, capture_output=True)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            sys.exit(
                f"the copy of {sys.executable} does not start ({said or done.returncode});"
                " use another Python, or --base"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder to create")
    parser.add_argument("--guest", type=Path, default=HERE / "sandboxx_guest")
    parser.add_argument("--inputs", type=Path, help="list the copied host files here, as JSON")
    parser.add_argument("--like", type=Path, help="a root that differs only in guest and models")
    parser.add_argument("--models", type=Path, nargs="*", default=[], help="*.traineddata files")
    arguments = parser.parse_args()

    root = Root(arguments.root.resolve())
    if arguments.like:
        root.link_base(arguments.like)
        root.add_guest(arguments.guest)
        root.add_models(arguments.models)
        root.finish(root.packages / "sandboxx_guest")
        root.start_once([])
        return
    print(f"copying {VERSION}", flush=True)
    root.add_python()
    print("fetching the parsers", flush=True)
    root.add_parsers()
    root.add_guest(arguments.guest)
    print("copying shared libraries", flush=True)
    root.add_libraries()
    root.add_models(arguments.models)
    print("compiling bytecode", flush=True)
    root.finish(root.stdlib, root.packages)
    root.start_once([*root.packages.rglob("*.cpython-*.so"), *root.packages.rglob("*.abi3.so")])
    if arguments.inputs:
        arguments.inputs.write_text(json.dumps(root.inputs))


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(str(error))
