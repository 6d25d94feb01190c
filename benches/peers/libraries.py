"""The peers' libraries, each imported at its first use, so that a missing one loses only its own rows."""

from __future__ import annotations

import ctypes
import importlib
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from types import ModuleType
from typing import Any

PACKAGES = ("numpy", "ml_dtypes", "onnx", "onnxruntime", "opencv-python-headless", "ai-edge-litert", "torch")
GGML = Path(sys.prefix) / "ggml"  # where peers/setup.sh builds it


class Library(ModuleType):
    """Stands for the module of this name."""

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        if name.startswith("__"):
            raise AttributeError(name)
        try:
            module = importlib.import_module(self.__name__)
        except Exception as error:  # a broken installation can raise anything
            raise ImportError(f"cannot import {self.__name__}: {error}; see peers/setup.sh") from error
        setattr(self, name, getattr(module, name))
        return getattr(module, name)


cv2, flatbuffers, onnx, ort, torch = map(Library, ("cv2", "flatbuffers", "onnx", "onnxruntime", "torch"))
litert, tfl = Library("ai_edge_litert.interpreter"), Library("ai_edge_litert.schema_py_generated")


@cache
def ggml(part: str) -> ctypes.CDLL:
    """ggml's `base` or `cpu` library, with its tables filled."""
    try:
        library = ctypes.CDLL(str(GGML / f"libggml-{part}.so"))
    except OSError as error:
        raise ImportError(f"cannot load ggml: {error}; see peers/setup.sh") from error
    if part == "cpu":
        library.ggml_cpu_init()
    return library


def versions() -> dict[str, str]:
    found = {}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    with suppress(ImportError):
        found["ggml"] = ctypes.CFUNCTYPE(ctypes.c_char_p)(("ggml_version", ggml("base")))().decode()
    return found
