"""Users without a compiler depend on shaders/spirv/. Run scripts/build-shaders after editing a shader."""

import re

import numpy as np
import pytest

from engine.gpu import spirv
from engine.gpu.interface import Interface, StorageImage
from engine.renderer.pass_list import PASSES
from engine.renderer.runtime.shaders import SHADERS, SHIPPED

EVERY = [shader for each in PASSES for shader in each.shaders]
SOURCES = spirv.read_sources(SHADERS)


def fingerprints(sources):
    return {shader.shipped.name: spirv.fingerprint(shader.source(sources)) for shader in EVERY}


def test_the_spirv_is_that_of_the_sources():
    assert spirv.read_manifest(SHIPPED) == fingerprints(SOURCES)
    assert sorted(SHIPPED.glob("*.spv")) == sorted(shader.shipped for shader in EVERY)


def test_comments_and_blank_lines_change_no_spirv():
    edited = {
        name: "// A note.\n\n" + text.replace(";\n", "; /* another */\n") for name, text in SOURCES.items()
    }
    assert fingerprints(edited) == fingerprints(SOURCES)


def test_an_edit_changes_only_the_shaders_that_hold_it():
    name = "passes/bloom/blur.comp"
    edited = fingerprints(SOURCES | {name: SOURCES[name].replace("30.0", "31.0")})
    assert dict(edited.items() - fingerprints(SOURCES).items()).keys() == {"bloom-blur.comp.spv"}


def test_a_checkout_with_windows_line_ends_finds_the_same_spirv(tmp_path):
    for name, text in SOURCES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert spirv.read_sources(tmp_path) == SOURCES


def test_an_interface_past_what_vulkan_promises_is_refused():
    with pytest.raises(ValueError, match="only 4 of these"):
        Interface(tuple(StorageImage(name, "rgba32f") for name in "abcde"))


def test_work_groups_fit_the_least_that_vulkan_promises():
    for shader in (shader for shader in EVERY if shader.file.endswith(".comp")):
        # OpExecutionMode, its entry point, LocalSize, then x, y and z.
        mode = re.search(
            rb"\x10\x00\x06\x00....\x11\x00\x00\x00(.{12})", shader.shipped.read_bytes(), re.DOTALL
        )
        assert np.frombuffer(mode[1], np.uint32).prod() <= 128, shader.file
