"""A frame, from top to bottom. Before the first pass, the driver has uploaded what changed in the scene."""

from engine.renderer.passes.bloom import Bloom
from engine.renderer.passes.exposure import Exposure
from engine.renderer.passes.guiding import GuideUpdate
from engine.renderer.passes.linear import Linear
from engine.renderer.passes.pathtrace import PathTrace
from engine.renderer.passes.photons import PhotonTrace
from engine.renderer.passes.radiance_cache import RadianceCache
from engine.renderer.passes.raster import Raster
from engine.renderer.passes.readback import Readback
from engine.renderer.passes.skinning import HardwareBuild, Skinning
from engine.renderer.passes.svgf import Svgf
from engine.renderer.passes.taa import Taa
from engine.renderer.passes.tonemap import ToneMap
from engine.renderer.runtime.render_pass import Pass

PASSES: list[type[Pass]] = [
    Skinning,  # the poses -> the scene's triangles, vertices and BLASes
    HardwareBuild,  # the scene -> TLAS, where there are ray queries
    PhotonTrace,  # the scene -> PHOTON_MAP
    RadianceCache,  # the last frame's SUMS -> CELLS
    GuideUpdate,  # earlier samples' GUIDE_SUMS -> GUIDE
    PathTrace,  # the scene, PHOTON_MAP, CELLS, GUIDE -> FILM, or ILLUMINATION, MOTION and COLOR; also AOVS
    Svgf,  # ILLUMINATION, MOTION, COLOR -> COLOR, denoised
    Taa,  # COLOR -> TAA_HISTORY, anti-aliased and enlarged; with FILM, that is "the picture"
    Exposure,  # the picture -> METERED
    Bloom,  # the picture, METERED -> BLOOM_GRID
    ToneMap,  # the picture, METERED, BLOOM_GRID -> DISPLAY
    Linear,  # the picture -> LINEAR
    Raster,  # the scene -> DISPLAY or LINEAR; or lines and an outline over DISPLAY
    Readback,  # DISPLAY, LINEAR, AOVS, PATH_LOG, the survey -> the host
]
