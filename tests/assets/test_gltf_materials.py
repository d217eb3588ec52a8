"""glTF's thin films, translucency and variants."""

import copy
import pickle

import pytest
from gltf_files import Gltf, one_triangle

from engine import Matte, RaywalkError


def shoes():
    """A node of two parts and one of one, of which the sole is the same in all variants."""
    file = Gltf()
    for name in ("plain", "red", "blue", "sole"):
        file.add("materials", name=name)
    file["extensionsUsed"] = ["KHR_materials_variants"]
    names = [{"name": name} for name in ("beach", "street", "night")]
    file["extensions"] = {"KHR_materials_variants": {"variants": names}}
    mappings = [{"material": 1, "variants": [0]}, {"material": 2, "variants": [1]}]
    single = file.mesh(material=0, extensions={"KHR_materials_variants": {"mappings": mappings}})
    upper = file["meshes"][single]["primitives"][0]
    both = file.add("meshes", primitives=[{"attributes": upper["attributes"], "material": 3}, upper])
    file.add("nodes", mesh=both)
    file.add("nodes", mesh=single)
    return file


def worn(model):
    return [node.material.name for node in model.walk() if node.shape]


def test_variants_swap_materials_and_go_back(tmp_path):
    scene, model = shoes().load(tmp_path)
    other = scene.load(model.file)
    assert (model.variants, model.variant, model.skipped) == (["beach", "street", "night"], None, [])
    for variant, upper in [("beach", "red"), ("night", "plain"), ("street", "blue"), (None, "plain")]:
        model.variant = variant
        assert (model.variant, worn(model)) == (variant, ["sole", upper, upper])
        assert worn(other) == ["sole", "plain", "plain"]
    assert {material.name for material in model.materials} == {"plain", "red", "blue", "sole"}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda scene: pickle.loads(pickle.dumps(scene))])
def test_a_copy_has_variants_of_its_own(tmp_path, duplicate):
    scene, model = shoes().load(tmp_path)
    twin = duplicate(scene).find(model.id)
    twin.variant = "street"
    assert (worn(twin)[1], worn(model)[1]) == ("blue", "plain")


def test_a_replacement_stays_in_every_variant(tmp_path):
    _, model = shoes().load(tmp_path, material=Matte(name="clay"))
    model.variant = "beach"
    assert set(worn(model)) == {"clay"}


def test_mistakes_in_variants_are_named(tmp_path):
    file = shoes()
    _, model = file.load(tmp_path)
    with pytest.raises(ValueError, match=r"no variant 'stret'.*street"):
        model.variant = "stret"
    del file["extensions"]["KHR_materials_variants"]["variants"][1:]
    with pytest.raises(RaywalkError, match=r"mappings\[1\].variants: refers to number 1 of only 1"):
        file.load(tmp_path)


def test_a_film_and_translucency_are_read_with_the_specifications_defaults(tmp_path):
    film = {"iridescenceFactor": 0.5, "iridescenceThicknessMaximum": 700}
    sheet = {"diffuseTransmissionFactor": 0.25, "diffuseTransmissionColorFactor": [1, 0.5, 0]}
    file = one_triangle(
        extensions={"KHR_materials_iridescence": film, "KHR_materials_diffuse_transmission": sheet}
    )
    file["extensionsRequired"] = ["KHR_materials_iridescence", "KHR_materials_diffuse_transmission"]
    film["iridescenceThicknessTexture"] = sheet["diffuseTransmissionTexture"] = file.texture([[9]])
    [read] = file.load(tmp_path)[1].materials
    assert (read.iridescence, read.iridescence_ior) == (0.5, 1.3)
    assert (read.iridescence_thinnest, read.iridescence_thickness) == (100, 700)
    assert (read.diffuse_transmission, read.diffuse_transmission_color) == (0.25, (1, 0.5, 0))
    assert read.iridescence_thickness_texture and read.diffuse_transmission_texture
    assert not read.iridescence_texture
