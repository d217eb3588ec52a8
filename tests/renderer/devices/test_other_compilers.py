"""What the traversal kernel may assume of a shader compiler: nothing that Vulkan does not promise."""

import shutil

import numpy as np
import pytest
from raster_scenes import menagerie
from studio import needs_compiler

from benchmarks.compilers import METAL_MODULES, unoptimized_in_metal
from engine import DirectionalLight
from engine.gpu import spirv
from engine.renderer.offline import OfflineRenderer

TRACE, REFILL = "passes/pathtrace/trace.comp", "passes/pathtrace/refill.glsl"


@pytest.mark.skipif(not shutil.which("spirv-cross"), reason="needs spirv-cross")
def test_metal_may_optimize_every_traversal_kernel():
    traversals = [module for module in METAL_MODULES if "-trace" in module.name]
    assert len(traversals) >= 3
    assert not [module.name for module in traversals if unoptimized_in_metal(module)]


def apart(call):
    """Now and then, odd lanes make the call without the even ones, as if they had not met again."""
    return f"(run.y > 0u && hash(run.y) % 8u == 0u && gl_SubgroupInvocationID % 2u == 1u ? {call} : {call})"


@needs_compiler
@pytest.mark.parametrize(
    ("file", "call"),
    [(TRACE, None), (TRACE, "takeRay(isFinished)"), (REFILL, "!areTogether()")],
    ids=["together", "apart before a refill", "apart after reserving"],
)
def test_persistent_threads_trace_each_ray_once(renderer, monkeypatch, file, call):
    def read_sources(folder, read=spirv.read_sources):
        sources = read(folder)
        assert call in sources[file]
        return sources | {file: sources[file].replace(call, apart(call))}

    scene = menagerie()
    scene.add(DirectionalLight(direction=(1, -2, -1)))
    expected = renderer.render(scene, (48, 32), 2, bounces=2)
    if call:
        monkeypatch.setattr(spirv, "read_sources", read_sources)
    with OfflineRenderer(tracing="compute") as persistent:
        if not persistent.context.device.has_ballots:
            pytest.skip("this device has no ballots")
        persistent.context.profile = persistent.context.profile._replace(has_persistent_threads=True)
        picture = persistent.render(scene, (48, 32), 2, bounces=2)
    assert np.isclose(picture, expected, rtol=2e-3, atol=1e-5).mean() > 0.995
