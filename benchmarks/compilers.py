"""What AMD's, Intel's and Metal's shader compilers make of the kernels. It needs none of their GPUs.

scripts/get-compilers; python benchmarks/compilers.py [--scenes atrium] [--chips tgl] [--kernels trace shadow]
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from engine.gpu import device, instance, pipelines
from engine.gpu.api import Struct, ffi, text, vk
from engine.project.config import PACKAGED, load_config
from engine.project.plugins import build_scene
from engine.renderer.gpu_scene.scene import GpuScene, Needs
from engine.renderer.pass_list import PASSES
from engine.renderer.plan import Mode
from engine.renderer.runtime.pipeline_cache import PipelineCache
from engine.renderer.runtime.profile import Profile, profile_of
from engine.renderer.runtime.shaders import SHIPPED, Variant

COMPILERS = Path(os.environ.get("RAYWALK_COMPILERS", Path.home() / ".cache/raywalk-compilers"))
AMD = {"navi21": "Radeon RX 6800", "navi31": "Radeon RX 7900", "polaris10": "Radeon RX 580"}
INTEL = {"tgl": "Iris Xe", "dg2": "Arc A770", "lnl": "Arc 140V"}
AMD_COLUMNS = {"VGPRs": "VGPRs", "Spilled VGPRs": "Spills", "Instructions": "Instructions"}
INTEL_COLUMNS = {
    "Spill Count": "Spills",
    "Scratch Memory Size": "Scratch bytes",
    "Instruction Count": "Instructions",
}
METAL_MODULES = [module for module in sorted(SHIPPED.glob("*.spv")) if "ray_queries" not in module.name]

# Commit 849be0d on Mesa 25.0.7: VGPRs on navi21, and spills on tgl.
EARLIER_KERNELS = ("trace", "shadow", "shade", "shade, denoised")
EARLIER = {
    ("navi21", "atrium"): (96, 96, 128, 168),
    ("navi21", "materials"): (128, 168, 168, 256),
    ("tgl", "atrium"): (0, 0, 179, 435),
    ("tgl", "landscape"): (2, 2, 665, 778),
    ("tgl", "materials"): (19, 392, 638, 1046),
    ("tgl", "night"): (0, 0, 236, 563),
}


def needs_of(names: list[str]) -> dict[str, Needs]:
    config, found, here = load_config(PACKAGED), {}, device.Device()
    for name in names:
        scene = build_scene(config.find_scene(name))
        (copy := GpuScene(here, scene)).update(scene, exact=True)
        found[name] = copy.needs
    here.close()
    return found


def kernels_of(needs: Needs, profile: Profile) -> dict[Variant, str]:
    """Those of a still, then what a denoised frame adds."""
    names: dict[Variant, str] = {}
    for mode in (Mode(), Mode(denoises=True)):
        for variant in (variant for each in PASSES for variant in each().variants(needs, mode, profile)):
            constants = dict(zip(variant.shader.interface.constants, variant.constants, strict=True))
            name = "shadow" if constants.get("traces_shadows") else Path(variant.shader.file).stem
            names.setdefault(
                variant, f"{name}, denoised" if name in names.values() and mode.denoises else name
            )
    return names


def asking_for_statistics(name: str, /, **fields: Any) -> Struct:
    if name == "VkDeviceCreateInfo":
        extensions = [*fields["ppEnabledExtensionNames"], "VK_KHR_pipeline_executable_properties"]
        fields |= {"ppEnabledExtensionNames": extensions, "enabledExtensionCount": len(extensions)}
        fields["pNext"] = Struct(
            "VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR",
            pNext=fields["pNext"],
            pipelineExecutableInfo=1,
        )
    elif name == "VkComputePipelineCreateInfo":
        fields["flags"] = vk.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR
    return Struct(name, **fields)


def statistics_of(pipeline: pipelines.Pipeline) -> dict[str, int]:
    owner, count = pipeline.device, ffi.new("uint32_t *", 64)
    found = ffi.new("VkPipelineExecutableStatisticKHR[]", count[0])
    for statistic in found:
        statistic.sType = vk.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR
    which = Struct("VkPipelineExecutableInfoKHR", pipeline=pipeline.handle)
    owner.function("vkGetPipelineExecutableStatisticsKHR")(owner.handle, which.pointer, count, found)
    return {text(statistic.name): statistic.value.u64 for statistic in found[0 : count[0]]}


def compile_here(scenes: dict[str, Needs], wanted: list[str]) -> Iterator[tuple[str, str, dict[str, int]]]:
    """On the one driver that this process's environment names."""
    with (
        mock.patch.object(device, "Struct", asking_for_statistics),
        mock.patch.object(pipelines, "Struct", asking_for_statistics),
        # AMD's stand-in device has no memory heap.
        mock.patch.object(instance, "max", lambda sizes: max(sizes, default=0), create=True),
    ):
        chip = device.Device()
        cache = PipelineCache(chip)
        for scene, needs in scenes.items():
            for variant, name in kernels_of(needs, profile_of(chip)).items():
                if not wanted or name.split(",")[0] in wanted:
                    yield scene, name, statistics_of(cache.pipeline(variant))


def environment_for(chip: str) -> dict[str, str]:
    (libraries,) = COMPILERS.glob("usr/lib/*-linux-gnu")
    (driver,) = COMPILERS.glob(f"usr/share/vulkan/icd.d/{'radeon' if chip in AMD else 'intel'}_icd*.json")
    chosen = {"LD_LIBRARY_PATH": str(libraries), "VK_ICD_FILENAMES": str(driver), "RAYWALK_VALIDATE": "0"}
    if chip in AMD:
        return chosen | {"RADV_FORCE_FAMILY": chip}
    shim = COMPILERS / "libintel_noop_drm_shim.so"
    return chosen | {"LD_PRELOAD": str(shim), "INTEL_STUB_GPU_PLATFORM": chip}


def print_chip(chip: str, scenes: dict[str, Needs], wanted: list[str]) -> None:
    answer = subprocess.check_output(
        [sys.executable, __file__, "--child"],
        input=pickle.dumps((scenes, wanted)),
        env=os.environ | environment_for(chip),
    )
    columns = AMD_COLUMNS if chip in AMD else INTEL_COLUMNS
    first, *_ = titles = list(columns.values())
    print(f"\n{(AMD | INTEL)[chip]} ({chip})\n")
    print(f"| Scene | Kernel | {' | '.join(titles)} | {first} at 849be0d |\n|---|---|" + "---:|" * 4)
    for scene, kernel, statistics in json.loads(answer):
        earlier = dict(zip(EARLIER_KERNELS, EARLIER.get((chip, scene), ()), strict=False)).get(kernel, "")
        print(f"| {scene} | {kernel} | {' | '.join(str(statistics[name]) for name in columns)} | {earlier} |")


def unoptimized_in_metal(module: Path) -> int:
    """How many functions SPIRV-Cross, which MoltenVK translates with, tells Metal not to optimize."""
    options = ["--msl", "--msl-version", "20400", "--msl-texture-buffer-native"]
    return subprocess.check_output(["spirv-cross", *options, module], text=True).count("optnone")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scenes", nargs="+", default=["atrium", "materials"])
    parser.add_argument("--chips", nargs="+", choices=[*AMD, *INTEL], default=["navi21", "tgl"])
    parser.add_argument("--kernels", nargs="+", default=[], help="such as trace shadow shade; by default all")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(json.dumps(list(compile_here(*pickle.load(sys.stdin.buffer)))), flush=True)
        os._exit(0)  # the stand-in devices crash when they are closed
    if not (COMPILERS / "libintel_noop_drm_shim.so").is_file():
        parser.error(f"there are no compilers in {COMPILERS}: run scripts/get-compilers")
    scenes = needs_of(args.scenes)
    for chip in args.chips:
        print_chip(chip, scenes, args.kernels)
    slow = [module.stem for module in METAL_MODULES if unoptimized_in_metal(module)]
    print(f"\nMetal: of {len(METAL_MODULES)} shaders, these have `optnone`: {', '.join(slow) or 'none'}")


if __name__ == "__main__":
    main()
