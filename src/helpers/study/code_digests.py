"""Fingerprints of code: the helpers that it imports, the shipped files that they read, and the libraries under them."""

import ast
import sys
import uuid
import warnings
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from helpers import SOURCES_AT_START, shipped
from helpers.files import digest, file_digest, file_state

BASE_LIBRARIES = ("numpy", "pandas", "scipy")  # nearly every other library computes through these
# The packages behind an import, where they are not simply the one of its name.
PACKAGES = {
    "PIL": ("pillow",),
    "cv2": ("opencv-python-headless",),
    "huggingface_hub": (),  # it only downloads
    "jinja2": ("jinja2", "markupsafe"),
    "openslide": ("openslide-python", "openslide-bin"),
    "pydicom": ("pydicom", "pillow"),
    "seaborn": ("seaborn", "matplotlib"),
    "skimage": ("scikit-image",),
    "sklearn": ("scikit-learn",),
    "tifffile": ("tifffile", "imagecodecs"),
    "umap": ("umap-learn", "numba", "scikit-learn"),
    "xgboost": ("xgboost", "xgboost-cpu"),
    "yaml": ("pyyaml",),
}


@cache
def library_versions() -> dict[str, str]:
    """Return the installed version of each library that pathbook depends on."""
    needs = [Requirement(line) for line in metadata.requires("pathbook") or []]
    return {need.name: metadata.version(need.name) for need in needs if not need.marker or need.marker.evaluate()}


def code_digest(source: str, package: Path = shipped.PACKAGE) -> str:
    """Return a fingerprint of all that `source` imports, directly or through helpers.

    A helper that reads shipped data lists those files in a constant, `SHIPPED_FILES`. They count too, as does a
    template that lies beside it.
    If a helper was edited after this process started, nobody can say which version will run. The fingerprint is then
    a new one every time, so that no stored result is used, and none is stored under a key that could be trusted.
    """
    modules, libraries = _imported(source, package)
    if package == shipped.PACKAGE:
        for file in modules:
            if SOURCES_AT_START.get(file) != file_state(file):
                message = (
                    f"{file.name} was edited after Python started. Restart the kernel to use the edit and the cache."
                )
                warnings.warn(message, stacklevel=1)
                return uuid.uuid4().hex
    texts = {file.relative_to(package).as_posix(): text for file, text in modules.items()}
    data = {name: file_digest(shipped.ROOT / name) for text in modules.values() for name in _shipped_files(text)}
    templates = [file.with_suffix(".jinja") for file in modules]
    data |= {file.name: file_digest(file) for file in templates if file.exists()}
    packages = {name for library in libraries for name in PACKAGES.get(library, (library,))}
    return digest(texts, data, {name: _version(name) for name in packages.union(BASE_LIBRARIES)})


def _imported(source: str, package: Path) -> tuple[dict[Path, str], set[str]]:
    """Return the text of each helper that `source` leads to, and the libraries that any of them imports."""
    modules, libraries = {}, set()
    waiting, followed = set(imports(source)), set()
    while waiting:
        name = waiting.pop()
        followed.add(name)
        if name.partition(".")[0] != "helpers":
            libraries.add(name.partition(".")[0])
            continue
        for file in files_behind(name, package):
            if file not in modules:
                modules[file] = file.read_text(encoding="utf-8")
                waiting |= imports(modules[file]) - followed
    return modules, libraries - sys.stdlib_module_names


def files_behind(name: str, package: Path = shipped.PACKAGE) -> list[Path]:
    """Return the files that define a helper module, or a name in one, such as `helpers.tau.measure_burden`."""
    path = package.joinpath(*name.split(".")[1:])
    if path.with_suffix(".py").is_file():
        return [path.with_suffix(".py")]
    if path.is_dir():
        return [*path.glob("__init__.py"), *exported(path).values()]
    if path.name in exported(path.parent):
        return [exported(path.parent)[path.name]]
    return [file for file in (path.parent.with_suffix(".py"), path.parent / "__init__.py") if file.is_file()]


def exported(folder: Path) -> dict[str, Path]:
    """Return the file of each name that a package lists in its `__init__.pyi`."""
    stub = folder / "__init__.pyi"
    if not stub.is_file():
        return {}
    names = (name.partition(".") for name in imports(stub.read_text(encoding="utf-8")))
    return {name: folder / f"{module}.py" for module, _, name in names}


@cache
def _version(package: str) -> str | None:
    if package in library_versions():
        return library_versions()[package]
    try:
        return metadata.version(package)  # one that a user's own notebook imports
    except metadata.PackageNotFoundError:
        return None


@cache
def imports(source: str) -> frozenset[str]:
    """Return the full name of everything that some code imports."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return frozenset(names)


def _shipped_files(source: str) -> tuple[str, ...]:
    if "\nSHIPPED_FILES = " not in source:
        return ()
    for node in ast.parse(source).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "SHIPPED_FILES":
            return ast.literal_eval(node.value)
    return ()
