"""Compiles GLSL to SPIR-V: with glslang or glslc on PATH, or else with the glslang in the `glsl` extra."""

import ctypes
import functools
import importlib.util
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from engine.core.errors import RaywalkError

Compiler = Callable[[str, str], tuple[bytes | None, str]]  # a stage's suffix and source give SPIR-V and a log

_Receiver = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
_SLANG_STAGES = {".vert": 1, ".frag": 5, ".comp": 6}


class _Request(ctypes.Structure):
    """glslang_CompileRequest_1_1, of the versioned C interface that Slang gives its glslang."""

    _fields_ = (
        ("size", ctypes.c_size_t),
        ("path", ctypes.c_char_p),
        ("begin", ctypes.c_void_p),
        ("end", ctypes.c_void_p),
        ("on_message", _Receiver),
        ("message_context", ctypes.c_void_p),
        ("on_code", _Receiver),
        ("code_context", ctypes.c_void_p),
        ("stage", ctypes.c_int),
        ("action", ctypes.c_uint),
        ("optimization", ctypes.c_uint),
        ("debug_info", ctypes.c_uint),
        ("target", ctypes.c_char_p),
        ("spirv_version", ctypes.c_int * 3),
    )


def compile_glsl(name: str, source: str) -> bytes:
    """The suffix of `name` gives the stage. The code is not optimized."""
    if not (compiler := find_compiler()):
        raise RaywalkError(
            f"{name}: an SDF, a material's own GLSL or an edited shader needs a compiler: "
            'pip install ".[glsl]", or put glslang or glslc on PATH'
        )
    code, log = compiler(Path(name).suffix, source)
    if code is None:
        lines = log.splitlines()
        errors = [re.sub(r"^ERROR: ", "", line) for line in lines if re.search(r":\d+: ", line)]
        raise RaywalkError("\n".join([line for line in errors if "terminated" not in line][:5] or lines))
    return code


def find_compiler() -> Compiler | None:
    if program := shutil.which("glslangValidator") or shutil.which("glslang"):
        options = ["--quiet", "--target-env", "vulkan1.1"]
        return functools.partial(_run, [program, *options], ["--target-env", "spirv1.4"])
    if program := shutil.which("glslc"):
        return functools.partial(_run, [program, "--target-env=vulkan1.1"], ["--target-spv=spv1.4"])
    package = importlib.util.find_spec("slangpy")  # not imported: that would load all of Slang
    folders = (package and package.submodule_search_locations) or []
    library = next((file for folder in folders for file in Path(folder).glob("*slang-glslang*")), None)
    return functools.partial(_call, library) if library else None


def _has_ray_queries(source: str) -> bool:
    return source.startswith("#version 460")


def _run(command: list[str], for_ray_queries: list[str], stage: str, source: str) -> tuple[bytes | None, str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file := f"shader{stage}").write_text(source, "utf-8")
        done = subprocess.run(
            [*command, *(for_ray_queries if _has_ray_queries(source) else []), file, "-o", "shader.spv"],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
        )
        return None if done.returncode else Path(folder, "shader.spv").read_bytes(), done.stdout + done.stderr


def _call(library: Path, stage: str, source: str) -> tuple[bytes | None, str]:
    code, log, text = bytearray(), bytearray(), ctypes.create_string_buffer(source.encode())
    request = _Request(
        size=ctypes.sizeof(_Request),
        path=f"shader{stage}".encode(),
        begin=ctypes.addressof(text),
        end=ctypes.addressof(text) + len(text) - 1,
        on_message=_Receiver(lambda start, size, _: log.extend(ctypes.string_at(start, size))),
        on_code=_Receiver(lambda start, size, _: code.extend(ctypes.string_at(start, size))),
        stage=_SLANG_STAGES[stage],
        spirv_version=(1, 4 if _has_ray_queries(source) else 3, 0),
    )
    try:
        failed = ctypes.CDLL(str(library)).glslang_compile_1_1(ctypes.byref(request))
    except (OSError, AttributeError) as error:
        raise RaywalkError(f"cannot use the GLSL compiler in slangpy: {error}") from None
    return None if failed else bytes(code), log.decode(errors="replace")
