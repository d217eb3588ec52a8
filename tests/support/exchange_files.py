"""Writes small 3MF and COLLADA files for tests, and checks that damaged files give a message."""

import io
import zipfile

import numpy as np
import pytest
from mesh_files import load

from engine import RaywalkError

# A corner of a box whose sides differ, so that its bounds show any turn or scale.
POINTS = np.array([(0, 0, 0), (10, 0, 0), (0, 20, 0), (0, 0, 30)])
FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
Y_UP, Z_UP = np.array([(0, 0, 0), (10, 20, 30)]), np.array([(0, 0, -20), (10, 30, 0)])
SPECS = "http://schemas.microsoft.com/3dmanufacturing"


def mesh_3mf(properties=("",) * 4, points=POINTS, faces=FACES):
    vertices = "".join('<vertex x="{}" y="{}" z="{}"/>'.format(*point) for point in points)
    triangles = "".join(
        '<triangle v1="{}" v2="{}" v3="{}" {}/>'.format(*face, more)
        for face, more in zip(faces, properties, strict=True)
    )
    return f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>"


def model_3mf(resources, build='<item objectid="1"/>', attributes=""):
    spaces = f'xmlns="{SPECS}/core/2015/02" xmlns:m="{SPECS}/material/2015/02"'
    spaces += f' xmlns:p="{SPECS}/production/2015/06"'
    return f"<model {spaces} {attributes}><resources>{resources}</resources><build>{build}</build></model>"


def package_3mf(model, **parts):
    link = f'<Relationship Id="r" Target="/3D/3dmodel.model" Type="{SPECS}/2013/01/3dmodel"/>'
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", f"<Relationships>{link}</Relationships>")
        for name, content in {"3dmodel.model": model, **parts}.items():
            archive.writestr(f"3D/{name}", content)
    return file.getvalue()


def collada_source(name, values, *parameters, kind="float"):
    words = np.ravel(values).tolist()
    array = "Name_array" if kind == "name" else "float_array"
    stride = 16 if kind == "float4x4" else len(parameters)
    return f"""<source id="{name}">
    <{array} id="{name}-array" count="{len(words)}">{" ".join(map(str, words))}</{array}>
    <technique_common><accessor source="#{name}-array" count="{len(words) // stride}" stride="{stride}">
    {"".join(f'<param name="{parameter}" type="{kind}"/>' for parameter in parameters)}
    </accessor></technique_common></source>"""


def collada(
    asset="", diffuse="<color>0.5 0.25 0 1</color>", more="", libraries="", points=POINTS, faces=FACES
):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset>{asset}</asset>
<library_images><image id="picture"><init_from>old%20wood.png</init_from></image></library_images>
<library_effects><effect id="effect"><profile_COMMON>
  <newparam sid="surface"><surface type="2D"><init_from>picture</init_from></surface></newparam>
  <newparam sid="sampler"><sampler2D><source>surface</source></sampler2D></newparam>
  <technique sid="common"><lambert><diffuse>{diffuse}</diffuse></lambert></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="m" name="paint">
  <instance_effect url="#effect"/></material></library_materials>
<library_geometries><geometry id="shape"><mesh>
  {collada_source("xyz", points, *"XYZ")}{collada_source("uv", points[:, :2] / 40, *"ST")}
  <vertices id="v"><input semantic="POSITION" source="#xyz"/></vertices>
  <triangles count="{len(faces)}" material="slot"><input semantic="VERTEX" source="#v" offset="0"/>
    <input semantic="TEXCOORD" source="#uv" offset="0" set="0"/>
    <p>{" ".join(map(str, np.ravel(faces)))}</p></triangles>{more}
</mesh></geometry></library_geometries>{libraries}
<library_visual_scenes><visual_scene id="all"><node id="ID7" name="left wing">
  <translate sid="place">0 0 0</translate>
  <instance_geometry url="#shape"><bind_material><technique_common>
  <instance_material symbol="slot" target="#m"/></technique_common></bind_material></instance_geometry>
</node></visual_scene></library_visual_scenes><scene><instance_visual_scene url="#all"/></scene></COLLADA>"""


def assert_refused(path, content, cause):
    with pytest.raises(RaywalkError, match=cause) as caught:
        load(path, content)
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message and len(message) < 600
