"""Photon tracing: from the lights, through glass and off mirrors, into the map that paths merge."""

import functools
from typing import NamedTuple

from engine.gpu.interface import Storage
from engine.renderer.gpu_scene.bindings import ALBEDOS, LIGHT_BINDINGS, SCENE, SURFACE_BINDINGS
from engine.renderer.gpu_scene.scene import Needs
from engine.renderer.passes import wavefront
from engine.renderer.passes.wavefront import Queue, Waves, kernel, traversal
from engine.renderer.plan import Mode
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import Variant

TALLY_BYTES, PHOTON_BYTES = 12, 16  # of a slot

PHOTON_TALLIES, PHOTON_MAP = (
    Storage("photon_tallies", "uint").optional(),
    Storage("photon_map", "uvec4").optional(),
)
PHOTON_BINDINGS = (PHOTON_TALLIES, PHOTON_MAP)  # what merging reads

EMIT = kernel("photons/emit", (*SURFACE_BINDINGS, *LIGHT_BINDINGS))
SCATTER = kernel("photons/scatter", (*SURFACE_BINDINGS, *LIGHT_BINDINGS, ALBEDOS, *PHOTON_BINDINGS))
COMMIT = kernel("photons/commit", (SCENE, *PHOTON_BINDINGS))


class Kernels(NamedTuple):
    emit: Variant
    trace: Variant
    scatter: Variant
    commit: Variant


@functools.lru_cache(64)
def _kernels(needs: Needs, profile: Profile) -> Kernels:
    constants = needs.features._asdict() | {"has_photons": True}
    scatter = SCATTER.variant(needs.material_shaders, **constants)
    return Kernels(
        EMIT.variant((), **constants), traversal(needs, Mode(), profile), scatter, COMMIT.variant()
    )


class PhotonTrace(Pass):
    timer = "photons"
    shaders = (EMIT, SCATTER, COMMIT)

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> tuple[Variant, ...]:
        return _kernels(needs, profile) if mode.has_photons else ()

    def record(self, frame: Frame) -> None:
        trace = frame.plan.trace
        if not trace or not (photons := trace.photons):
            return
        slots = photons.slots
        # They only grow, in doublings, as the number of photons changes from frame to frame.
        held = frame.bound.get(PHOTON_MAP)
        room = max(1 << (slots - 1).bit_length(), held.size // PHOTON_BYTES if held else 0)
        tallies = frame.buffer(PHOTON_TALLIES, TALLY_BYTES * room)
        frame.buffer(PHOTON_MAP, PHOTON_BYTES * room)
        if trace.pixels.start:
            return
        capacity, first = wavefront.prepare(frame, trace, frame.budget.photon), 0
        frame.commands.zero(tallies, TALLY_BYTES * slots)
        while left := photons.count - first:
            count = frame.admit(frame.budget.photon, -(-left // -(-left // capacity)), 1)
            self._trace_batch(frame, first, count, trace.transport.bounces)
            first += count

    @staticmethod
    def _trace_batch(frame: Frame, first: int, count: int, bounces: int) -> None:
        kernels, waves = (
            _kernels(frame.scene.needs, frame.profile),
            Waves(frame, (first, count, 0, 1), bounces + 1),
        )
        waves.over_queue(kernels.emit, 0)
        for depth in range(1, bounces + 1):
            waves.over_queue(kernels.trace, depth)
            waves.over_queue(kernels.scatter, depth)
            if depth > 1:  # none is stored where it first lands
                waves.over_queue(kernels.commit, depth + 1, Queue.SHADOWS)
