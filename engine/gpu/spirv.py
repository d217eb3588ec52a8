"""GLSL to SPIR-V: shipped or cached under a hash of the whole source, else compiled."""

import hashlib
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from engine.core.caches import read_cached, write_cached
from engine.core.errors import RaywalkError

_INCLUDE = re.compile(r'^#include "([^"]+)"$', re.MULTILINE)
_RAY_QUERIES = "#extension GL_EXT_ray_query"


def read_sources(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.suffix in (".glsl", ".comp", ".vert", ".frag"))
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8-sig") for path in files}


def expand(name: str, sources: Mapping[str, str], defines: Mapping[str, int]) -> str:
    """One text with each include in place, once. Line directives keep the compiler's messages right."""
    seen = set()

    def text_of(file: str) -> str:
        if file in seen:
            return ""
        seen.add(file)

        def include(match: re.Match[str]) -> str:
            line = match.string.count("\n", 0, match.start()) + 1
            if match[1] not in sources:
                raise RaywalkError(f"{file}:{line}: there is no shader file {match[1]}")
            return f'{text_of(match[1])}\n#line {line + 1} "{file}"'

        return f'#line 1 "{file}"\n{_INCLUDE.sub(include, sources[file])}'

    version = 460 if _RAY_QUERIES in sources[name] else 450
    header = f"#version {version}\n#extension GL_GOOGLE_cpp_style_line_directive : require\n"
    return header + "".join(f"#define {key} {value}\n" for key, value in defines.items()) + text_of(name)


def file_name(name: str, source: str) -> str:
    return f"{Path(name).stem}-{hashlib.sha256(source.encode()).hexdigest()[:16]}.spv"


def load(name: str, source: str, shipped: Path) -> bytes:
    key = file_name(name, source)
    if (shipped / key).is_file():
        return (shipped / key).read_bytes()
    if (spirv := read_cached(f"spirv/{key}")) is None:
        spirv = compile_glsl(name, source)
        write_cached(f"spirv/{key}", spirv)
    return spirv


def compile_glsl(name: str, source: str) -> bytes:
    if glslang := shutil.which("glslangValidator") or shutil.which("glslang"):
        command = [glslang, "--quiet", "--target-env", "vulkan1.1"]
        command += ["--target-env", "spirv1.4"] if _RAY_QUERIES in source else []
    elif glslc := shutil.which("glslc"):
        command = [glslc, "--target-env=vulkan1.1"]
        command += ["--target-spv=spv1.4"] if _RAY_QUERIES in source else []
    else:
        raise RaywalkError(
            f"{name}: an edited shader or a material's own GLSL needs glslang or glslc on PATH "
            "(Debian and Ubuntu: glslang-tools; elsewhere the Vulkan SDK)"
        )
    with tempfile.TemporaryDirectory() as folder:
        file = "shader" + Path(name).suffix  # which gives the stage
        Path(folder, file).write_text(source, "utf-8")
        done = subprocess.run(
            [*command, file, "-o", "shader.spv"],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            lines = (done.stdout + done.stderr).splitlines()
            errors = [line.removeprefix("ERROR: ") for line in lines if re.search(r":\d+: ", line)]
            raise RaywalkError("\n".join([line for line in errors if "terminated" not in line][:5] or lines))
        return Path(folder, "shader.spv").read_bytes()
