"""The real GLSL of each lobe: its samples follow its density, and it neither loses nor makes light."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from studio import fresnel, needs_compiler, unit

from engine import Glass, Material, Matte, Metal
from engine.gpu import spirv
from engine.gpu.buffers import Buffer, MappedBuffer, TexelBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device
from engine.gpu.interface import Interface, Storage
from engine.gpu.pipelines import DescriptorSet, Layout, Pipeline
from engine.renderer.gpu_scene.bindings import ALBEDOS, SCENE_NUMBERS, SURFACE_BINDINGS
from engine.renderer.gpu_scene.features import FEATURE_CONSTANTS
from engine.renderer.runtime.context import ALBEDO_FILE
from engine.renderer.runtime.shaders import GROUP_SIZE, SHADERS, Shader

pytestmark = needs_compiler

# Surface's fields, in order.
FIELDS = (
    *("color", "emission", "metallic", "roughness", "ior", "specular", "transmission", "specular_color"),
    *(
        "anisotropy",
        "anisotropy_rotation",
        "clearcoat",
        "clearcoat_roughness",
        "sheen_color",
        "sheen_roughness",
    ),
    *("iridescence", "iridescence_ior", "iridescence_thickness"),
    *("diffuse_transmission", "diffuse_transmission_color", "subsurface"),
)
BINS, STEPS, SAMPLES = (16, 16), 20, 1 << 16
MOST = BINS[0] * BINS[1] * STEPS**2

ROUGH = {
    "diffuse": Matte(),
    "metal": Metal(roughness=0.45),
    "roughest metal": Metal(roughness=1),
    "gloss": Material(roughness=0.5),
    "dense weak gloss": Material(roughness=0.7, ior=2.4, specular=0.5),
    "anisotropy": Metal(roughness=0.45, anisotropy=0.8, anisotropy_rotation=25),
    "glass": Glass(roughness=0.6),
    "roughest water": Glass(roughness=1, ior=1.33),
    "diamond": Glass(roughness=0.7, ior=2.4),
    "anisotropic glass": Glass(roughness=0.6, anisotropy=0.7),
    "thin glass": Glass(roughness=0.5, thin=True),
    "clear coat": Matte(clearcoat=1, clearcoat_roughness=0.45),
    "sheen": Matte(sheen_color="white", sheen_roughness=0.5),
    "sharp sheen": Matte(sheen_color="white", sheen_roughness=0.15),
    "half metal": Material(metallic=0.5, roughness=0.6),
    "paper": Matte(diffuse_transmission=0.4),
    "glossy leaf": Material(roughness=0.5, diffuse_transmission=1, sheen_color=0.3),
    "opal glass": Glass(roughness=0.6, transmission=0.5, diffuse_transmission=0.5),
    "everything": Material(
        metallic=0.3,
        roughness=0.6,
        transmission=0.5,
        anisotropy=0.4,
        clearcoat=0.6,
        clearcoat_roughness=0.5,
        sheen_color=0.3,
    ),
}
PARTLY_SMOOTH = {
    "smooth gloss": Material(roughness=0),
    "smooth coat on metal": Metal(roughness=0.6, clearcoat=1),
    "wax": Material(roughness=0.5, subsurface=0.6, diffuse_transmission=0.2),
    "milky glass": Glass(transmission=0.5),
    "rough coat on a mirror": Metal(roughness=0, clearcoat=1, clearcoat_roughness=0.6),
}
TINTED = {
    "paint": Material((0.8, 0.1, 0.1), roughness=0.5, clearcoat=1, clearcoat_roughness=0.5),
    "stained glass": Glass((0.2, 0.6, 0.4), roughness=0.6, specular_color=(1, 0.5, 0.2), specular=0.7),
    "green leaf": Material(
        (0.1, 0.3, 0), diffuse_transmission=0.5, diffuse_transmission_color=(0.4, 0.8, 0.1)
    ),
    "anodized": Metal(0.6, roughness=0.5, iridescence=1, iridescence_ior=2.2, iridescence_thickness=250),
    "velvet": Material((0.1, 0, 0.2), sheen_color=(1, 0.3, 0.6), roughness=0.8),
}
FILMS = {
    "film on white": Material(roughness=0.5, iridescence=1, iridescence_ior=1.8),
    "film on a pane": Glass(roughness=0.5, thin=True, iridescence=0.7),
}
LOBES = ROUGH | PARTLY_SMOOTH | TINTED | FILMS


def from_angle(degrees, azimuth=40):
    polar, turn = np.radians([degrees, azimuth])
    return np.array([np.sin(polar) * np.cos(turn), np.sin(polar) * np.sin(turn), np.cos(polar)])


def views_of(material):
    """Past 90 degrees the viewer is inside."""
    return (5, 50, 80, 175, 145, 110) if material.transmission else (5, 50, 80, 130)


def is_tabulated(material):
    """Solid glass that is stretched or has an altered reflectance borrows plain glass's correction."""
    is_plain = not material.anisotropy and material.specular == 1 and material.specular_color == (1, 1, 1)
    return is_plain or material.thin or not material.transmission


class Probe:
    def __init__(self, device):
        inputs, used = [], 4
        for name in FIELDS:
            size = np.size(getattr(Material(), name))
            inputs.append(
                f"{'vec3' if size == 3 else ''}({', '.join(f'meter[{used + i}]' for i in range(size))})"
            )
            used += size
        bindings = (*SURFACE_BINDINGS, ALBEDOS, Storage("meter", "float"), Storage("queues", "uvec4"))
        shader = Shader("probe.comp", Interface(bindings, constants=FEATURE_CONSTANTS, numbers=SCENE_NUMBERS))
        probe = (
            Path(__file__)
            .with_name("probe_bsdf.comp")
            .read_text()
            .replace("GIVEN_SURFACE", ", ".join(inputs))
        )
        code = spirv.compile_glsl(
            shader.file, shader.source(spirv.read_sources(SHADERS) | {shader.file: probe})
        )
        variant = shader.variant(
            has_specular=True,
            has_transmission=True,
            has_layers=True,
            has_iridescence=True,
            has_translucency=True,
            has_subsurface=True,
        )
        self.descriptors, self.commands = DescriptorSet(Layout(device, shader.interface)), Commands(device)
        self.pipeline = Pipeline(self.descriptors.layout, code, variant.constants)
        albedos = np.load(ALBEDO_FILE).astype(np.float32)
        self.buffers = {
            "albedos": TexelBuffer(device, albedos.nbytes),
            "meter": Buffer(device, 4 * used),
            "queues": Buffer(device, 32 * MOST),
        }
        self.uploads = {
            name: MappedBuffer(device, buffer.size, "upload") for name, buffer in self.buffers.items()
        }
        self.uploads["albedos"].array.view(np.float32)[:] = albedos.ravel()
        self.readback = MappedBuffer(device, 32 * MOST, "readback")
        unread = [
            MappedBuffer(device, 256, "upload"),
            *[self.buffers["albedos"]] * (len(SURFACE_BINDINGS) - 1),
        ]
        self.descriptors.point_to([*unread, *self.buffers.values()])

    def run(self, material, to_viewer, randoms=0, directions=0):
        values = {name: getattr(material, name) for name in FIELDS}
        values["anisotropy_rotation"] = np.radians(material.anisotropy_rotation)
        self.uploads["meter"].array.view(np.float32)[:] = np.hstack(
            [to_viewer, material.thin, *values.values()]
        )
        count = max(np.size(randoms), np.size(directions)) // 3
        rows = self.uploads["queues"].array.view(np.float32).reshape(-1, 8)[:count]
        rows[:, :3], rows[:, 4:7] = randoms, directions
        self.commands.begin()
        for name, upload in self.uploads.items():
            upload.flush()
            self.commands.copy(upload, self.buffers[name], [(0, 0, upload.size)])
        self.commands.barrier()
        self.commands.dispatch(self.pipeline, self.descriptors, (-(-count // GROUP_SIZE), 1))
        self.commands.barrier()
        self.commands.copy(self.buffers["queues"], self.readback, [(0, 0, 32 * count)])
        self.commands.submit()
        self.commands.wait()
        self.readback.invalidate()
        return self.readback.array.view(np.float32).reshape(-1, 8)[:count].astype(np.float64)

    def sample(self, material, to_viewer, count=SAMPLES):
        """Weights, densities and directions."""
        rows = self.run(material, to_viewer, randoms=np.random.default_rng(1).random((count, 3), np.float32))
        return rows[:, :3], rows[:, 3], rows[:, 4:7]

    def evaluate(self, material, to_viewer, directions):
        """Values times the cosine, and densities."""
        rows = self.run(material, to_viewer, directions=directions)
        return rows[:, :3], rows[:, 3]


@pytest.fixture(scope="module")
def probe():
    with contextlib.closing(Device()) as device:
        yield Probe(device)


@pytest.fixture(scope="module")
def grid():
    """Directions all over the sphere, and the solid angle of each."""
    polar, turn = np.meshgrid(
        *((np.arange(bins * STEPS) + 0.5) / (bins * STEPS) * np.pi for bins in BINS), indexing="ij"
    )
    directions = np.dstack(
        [np.sin(polar) * np.cos(2 * turn), np.sin(polar) * np.sin(2 * turn), np.cos(polar)]
    )
    return directions.reshape(-1, 3), np.sin(polar).ravel() * 2 * np.pi**2 / MOST


def power_scale(material, to_viewer, directions):
    """From radiance to power, across a solid's surface."""
    crosses = (directions[:, 2] * to_viewer[2] < 0) & (material.transmission > 0 and not material.thin)
    return np.where(crosses, material.ior ** (2 * np.sign(to_viewer[2])), 1)[:, None]


def chi_square_sigmas(observed, expected):
    """By Wilson and Hilferty's approximation. Bins that expect under five samples are pooled."""
    rare = expected < 5
    observed, expected = (np.append(counts[~rare], counts[rare].sum() + 5) for counts in (observed, expected))
    freedom = len(expected) - 1
    ratio = ((observed - expected) ** 2 / expected).sum() / freedom
    return (np.cbrt(ratio) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))


def misfit(probe, grid, sampled, evaluated, to_viewer):
    _, densities, directions = probe.sample(sampled, to_viewer)
    x, y, z = directions[densities > 0].T
    angles = np.arccos(z.clip(-1, 1)), np.arctan2(y, x) % (2 * np.pi)
    observed = np.histogram2d(*angles, BINS, [(0, np.pi), (0, 2 * np.pi)])[0]
    chances = probe.evaluate(evaluated, to_viewer, grid[0])[1] * grid[1]
    expected = SAMPLES * chances.reshape(BINS[0], STEPS, BINS[1], STEPS).sum(axis=(1, 3))
    return chi_square_sigmas(observed.ravel(), expected.ravel())


@pytest.mark.parametrize("name", LOBES)
def test_samples_follow_the_density(probe, grid, name):
    for angle in views_of(LOBES[name]):
        assert misfit(probe, grid, LOBES[name], LOBES[name], from_angle(angle)) < 4.5, angle


def test_the_chi_square_test_notices_a_slightly_wrong_density(probe, grid):
    assert misfit(probe, grid, Metal(roughness=0.5), Metal(roughness=0.52), from_angle(50)) > 4.5


@pytest.mark.parametrize("name", ROUGH | PARTLY_SMOOTH)
def test_a_white_lobe_scatters_all_light(probe, name):
    material = LOBES[name]
    for angle in (*views_of(material), 88):
        weights, _, directions = probe.sample(material, from_angle(angle))
        powers = weights * power_scale(material, from_angle(angle), directions)
        assert powers.mean() == pytest.approx(1, abs=0.015 if is_tabulated(material) else 0.08), angle


@pytest.mark.parametrize("name", FILMS)
def test_a_film_on_white_scatters_all_light_in_its_strongest_channel(probe, name):
    """glTF dims the base by that channel's reflectance."""
    for angle in (5, 50, 80, 88):
        albedo = probe.sample(FILMS[name], from_angle(angle))[0].mean(axis=0)
        assert albedo.max() == pytest.approx(1, abs=0.015) and albedo.min() > 0.6, angle


@pytest.mark.parametrize("thickness", [0, 120, 250, 400, 550, 900])
@pytest.mark.parametrize(("film", "base"), [(1.33, 1), (1.3, 1.5), (2, 1.5)])
def test_a_film_has_the_colour_of_airys_formula(probe, thickness, film, base):
    """Seen by CIE's observer of 1931."""
    mi = pytest.importorskip("mitsuba")
    mi.set_variant("scalar_rgb")
    wavelengths, cosine = np.arange(380.0, 781, 5), from_angle(20)[2]
    seen = np.array([mi.cie1931_xyz(each) for each in wavelengths.tolist()])
    iors = np.array([1, film, base])
    cosines = np.sqrt(1 - (1 - cosine**2) / iors**2)
    turn, spectrum = np.exp(4j * np.pi * film * thickness * cosines[1] / wavelengths), 0
    for admittances in (iors * cosines, cosines / iors):
        top, bottom = -np.diff(admittances) / (admittances[1:] + admittances[:-1])
        spectrum += abs((top + bottom * turn) / (1 + top * bottom * turn)) ** 2 / 2
    mean = spectrum.mean()
    swing = mi.xyz_to_srgb(((spectrum - mean) @ seen / seen[:, 1].sum()).tolist())
    material = Material(
        "black", roughness=0, ior=base, iridescence=1, iridescence_ior=film, iridescence_thickness=thickness
    )
    found = probe.sample(material, from_angle(20), 128)[0].mean(axis=0)
    np.testing.assert_allclose(found, np.maximum(mean + np.array(swing), 0), atol=0.2 * mean + 1e-3)


@pytest.mark.parametrize("name", LOBES)
def test_sampled_weights_integrate_the_evaluated_lobe(probe, grid, name):
    for angle in views_of(LOBES[name])[1::3]:
        weights, densities, _ = probe.sample(LOBES[name], from_angle(angle))
        integral = grid[1] @ probe.evaluate(LOBES[name], from_angle(angle), grid[0])[0]
        rough = weights * (densities > 0)[:, None]
        assert (np.abs(rough.mean(axis=0) - integral) < 5 * rough.std(axis=0) / SAMPLES**0.5 + 2e-3).all(), (
            angle
        )


def test_any_material_is_finite_and_makes_no_light(probe):
    random = np.random.default_rng(0)
    fractions = ("metallic", "roughness", "specular", "transmission", "anisotropy", "clearcoat")
    fractions += ("iridescence", "diffuse_transmission", "subsurface")
    for _ in range(150):
        names = ("color", "sheen_color", "sheen_roughness", "clearcoat_roughness", *fractions)
        material = Material(
            **{name: random.choice([0, 1, random.random(), random.random() ** 6]) for name in names},
            ior=random.choice([1, 1.0005, 1.01, 1.5, 3, 1000]),
            specular_color=random.choice([0, 1, 50]),
            iridescence_ior=random.choice([1, 1.3, 3]),
            iridescence_thickness=random.choice([0, 10, 400, 1e6]),
            thin=random.random() < 0.3,
        )
        to_viewer = from_angle(random.choice([0, 180, 89.99, 90.01, *random.uniform(0, 180, 4)]))
        weights, densities, directions = probe.sample(material, to_viewer, 4096)
        assert np.isfinite([*weights.T, densities, *directions.T]).all(), material
        assert weights.min() >= 0, material
        walks = densities < 0  # under the surface, and out again into the same medium
        powers = weights[:, 0] * np.where(walks, 1, power_scale(material, to_viewer, directions)[:, 0])
        assert powers.mean() < (1.03 if is_tabulated(material) else 1.4) + 4 * powers.std() / 64, (
            f"{material} {to_viewer}"
        )


@pytest.mark.parametrize("angle", [0, 40, 70, 88, 170, 140, 135])
def test_smooth_glass_obeys_fresnel_and_snell(probe, angle):
    to_viewer, eta = from_angle(angle), 1.5 if angle < 90 else 1 / 1.5
    _, _, directions = probe.sample(Glass(), to_viewer)
    reflects = directions[:, 2] * to_viewer[2] > 0
    assert reflects.mean() == pytest.approx(fresnel(abs(to_viewer[2]), eta), abs=0.006)
    assert np.abs(directions[:, :2] + to_viewer[:2] / np.where(reflects, 1, eta)[:, None]).max() < 1e-5


@pytest.mark.parametrize("anisotropy", [0, 0.6])
def test_metal_has_the_shape_that_the_gltf_specification_gives(probe, anisotropy):
    """Up to one factor for the light that bounces between facets."""
    color, along, across = np.array([0.9, 0.6, 0.2]), 0.25 + 0.75 * anisotropy**2, 0.25
    view, light = from_angle(60), unit(np.random.default_rng(0).normal(size=(256, 3)))
    light[:, 2] = np.abs(light[:, 2])
    half, stretch = unit(view + light), np.array([along, across, 1])
    distribution = 1 / (np.pi * along * across * ((half / stretch) ** 2).sum(axis=1) ** 2)
    visibility = 0.5 / (
        light[:, 2] * np.linalg.norm(view * stretch) + view[2] * np.linalg.norm(light * stretch, axis=1)
    )
    reflectance = color + (1 - color) * (1 - half @ view)[:, None] ** 5
    values, _ = probe.evaluate(Metal(color, 0.5, anisotropy=anisotropy), view, light)
    ratios = values / (reflectance * (distribution * visibility * light[:, 2])[:, None])
    np.testing.assert_allclose(ratios / ratios[0], 1, rtol=1e-3)
    assert 1 < ratios[0, 2] < ratios[0, 1] < ratios[0, 0] < 1.4
