"""The child process's part of reading USD: the composed stage, at its start, as plain arrays."""

import re
from pathlib import Path

import numpy as np
from pxr import Tf, Usd, UsdGeom, UsdShade, UsdSkel

from engine.assets.usd import preview_surface
from engine.assets.usd.found import Found, FoundMesh, FoundNode, Primvar
from engine.assets.usd.solids import SOLIDS
from engine.content.model import MAX_INSTANCES, MAX_NODES

_SILENT_TYPES = ("", "Xform", "Scope", "SkelRoot", "Skeleton", "SkelAnimation", "GeomSubset", "BlendShape")
_UV_NAMES = ("st", "st0", "UVMap", "uv")

Copies = np.ndarray | None  # within a point instancer, a matrix for each instance


def read_stage(path: Path) -> Found:
    try:
        stage = Usd.Stage.Open(str(path))
        return _StageReader(stage).read()
    except Tf.ErrorException as error:
        cause = error.args[0].commentary.replace(str(path), "the file")
        cause = re.sub(r" matching .*pxrInternal.*? at ", " at ", cause, flags=re.DOTALL)  # C++ type names
        raise ValueError(f"it is damaged, or not USD: {cause[:300]}") from None


class _StageReader:
    def __init__(self, stage: Usd.Stage) -> None:
        self._stage, self._found = stage, Found()
        self._time = Usd.TimeCode.EarliestTime()
        if stage.HasAuthoredTimeCodeRange():
            self._time = Usd.TimeCode(stage.GetStartTimeCode())
        self._meshes: dict[object, int] = {}
        self._pending: list[tuple[Usd.Prim, int, Copies]] = []
        self._instances = 0

    def read(self) -> Found:
        stage, found = self._stage, self._found
        found.up = UsdGeom.GetStageUpAxis(stage).lower()
        found.files = [layer.realPath for layer in stage.GetUsedLayers() if layer.realPath]
        for error in stage.GetCompositionErrors()[:10]:
            found.skip(f"a reference ({' '.join(str(error).split())[:200]})")
        found.nodes.append(FoundNode("", None, np.diag([*[UsdGeom.GetStageMetersPerUnit(stage)] * 3, 1.0])))
        self._visit_children(stage.GetPseudoRoot(), 0, None)
        while self._pending:
            self._visit(*self._pending.pop())
            if len(found.nodes) > MAX_NODES:
                raise ValueError(f"there are more nodes than the limit of {MAX_NODES:,}")
        return found

    def _visit_children(self, prim: Usd.Prim, parent: int, copies: Copies) -> None:
        children = prim.GetFilteredChildren(Usd.TraverseInstanceProxies())
        self._pending += [(child, parent, copies) for child in reversed(children)]

    def _visit(self, prim: Usd.Prim, parent: int, copies: Copies) -> None:
        found, kind, imageable = self._found, prim.GetTypeName(), UsdGeom.Imageable(prim)
        if prim.IsA(UsdShade.NodeGraph) or prim.IsA(UsdShade.Shader) or prim.IsA(UsdGeom.Subset):
            return
        if imageable and (
            imageable.GetVisibilityAttr().Get(self._time) == "invisible"
            or imageable.GetPurposeAttr().Get() in ("guide", "proxy")
        ):
            return
        node = FoundNode(prim.GetName(), parent, np.eye(4))
        if placed := UsdGeom.Xformable(prim):
            node.matrix = np.array(placed.GetLocalTransformation(self._time)).T
            node.parent = 0 if placed.GetResetXformStack() else parent
            if placed.TransformMightBeTimeVarying():
                found.skip("USD animation")
        if copies is not None:
            copies, node.matrix = copies @ node.matrix, np.eye(4)
        found.nodes.append(node)
        if kind == "PointInstancer":
            self._scatter(UsdGeom.PointInstancer(prim), len(found.nodes) - 1, copies)
            return
        if kind == "Mesh" or kind in SOLIDS:
            node.mesh, node.copies = self._mesh(prim), copies
            self._instances += 0 if copies is None else len(copies)
            self._check_room(0)
        elif kind not in _SILENT_TYPES:
            found.skip(f"USD prims of the type {kind}")
        self._visit_children(prim, len(found.nodes) - 1, copies)

    def _scatter(self, instancer: UsdGeom.PointInstancer, parent: int, copies: Copies) -> None:
        time = self._time
        kinds = np.array(instancer.GetProtoIndicesAttr().Get(time) or [], int)
        if mask := instancer.ComputeMaskAtTime(time):
            kinds = kinds[np.array(mask)]
        computed = instancer.ComputeInstanceTransformsAtTime(time, time, instancer.ExcludeProtoXform)
        prototypes = [self._stage.GetPrimAtPath(path) for path in instancer.GetPrototypesRel().GetTargets()]
        if len(computed) != len(kinds) or not all(prototypes) or instancer.GetPrim() in prototypes:
            raise ValueError(f"the instancer {instancer.GetPath()} is inconsistent")
        outer = np.eye(4)[None] if copies is None else copies
        self._check_room(len(outer) * len(kinds))
        matrices = np.reshape(computed, (-1, 4, 4)).transpose(0, 2, 1)
        for kind in np.unique(kinds).tolist():
            placed = outer[:, None] @ matrices[kinds == kind]
            self._pending.append((prototypes[kind], parent, placed.reshape(-1, 4, 4)))

    def _check_room(self, instances: int) -> None:
        if self._instances + instances > MAX_INSTANCES:
            raise ValueError(f"it has more instances than the limit of {MAX_INSTANCES:,}")

    def _mesh(self, prim: Usd.Prim) -> int:
        """Instances that have the same materials share a mesh."""
        binding = UsdShade.MaterialBindingAPI(prim)
        subsets = binding.GetMaterialBindSubsets()
        materials = [self._material(owner.GetPrim()) for owner in (binding, *subsets)]
        color = UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance("displayColor")
        key = (_shared_path(prim), *materials, color and _shared_path(color.GetAttr().GetPrim()))
        if key not in self._meshes:
            self._meshes[key] = len(self._found.meshes)
            is_mesh = prim.IsA(UsdGeom.Mesh)
            mesh = self._polygons(prim, materials) if is_mesh else self._solid(prim)
            mesh.name, mesh.materials = str(prim.GetPath()), materials
            mesh.subsets = [
                np.array(subset.GetIndicesAttr().Get(self._time) or [], int) for subset in subsets
            ]
            if colors := self._primvar(color):
                mesh.primvars["colors"] = colors
            self._found.meshes.append(mesh)
        return self._meshes[key]

    def _solid(self, prim: Usd.Prim) -> FoundMesh:
        names = ("size", "radius", "height", "width", "length", "axis")
        sizes = {name: prim.GetAttribute(name).Get(self._time) for name in names if prim.HasAttribute(name)}
        return SOLIDS[prim.GetTypeName()](sizes)

    def _polygons(self, prim: Usd.Prim, materials: list[str | None]) -> FoundMesh:
        mesh, primvars = UsdGeom.Mesh(prim), UsdGeom.PrimvarsAPI(prim)
        attributes = (mesh.GetPointsAttr(), mesh.GetFaceVertexIndicesAttr(), mesh.GetFaceVertexCountsAttr())
        points, corners, sizes = (np.array(attribute.Get(self._time) or []) for attribute in attributes)
        result = FoundMesh(points.reshape(-1, 3), corners.astype(np.int32), sizes.astype(np.int64))
        result.holes = np.array(mesh.GetHoleIndicesAttr().Get(self._time) or [], int)
        result.is_left_handed = mesh.GetOrientationAttr().Get() == "leftHanded"
        result.is_subdivided = mesh.GetSubdivisionSchemeAttr().Get() in ("catmullClark", "loop")
        if mesh.GetPointsAttr().ValueMightBeTimeVarying() or prim.HasAPI(UsdSkel.BindingAPI):
            self._found.skip("USD animation")
        if normals := self._primvar(primvars.GetPrimvar("normals")):
            result.primvars["normals"] = normals
        elif values := mesh.GetNormalsAttr().Get(self._time):
            result.primvars["normals"] = Primvar(np.array(values), None, mesh.GetNormalsInterpolation())
        surfaces = (self._found.surfaces[path] for path in materials if path)
        names = [*(name for surface in surfaces for name in surface.uv_names), *_UV_NAMES]
        for name in names:
            if uvs := self._primvar(primvars.FindPrimvarWithInheritance(name)):
                result.primvars["uvs"] = uvs._replace(values=uvs.values[:, :2])
                break
        return result

    def _primvar(self, primvar: UsdGeom.Primvar) -> Primvar | None:
        if not primvar or not (values := primvar.Get(self._time)):
            return None
        rows = np.array(primvar.GetIndices(self._time)) if primvar.IsIndexed() else None
        return Primvar(np.atleast_2d(np.array(values, np.float32)), rows, primvar.GetInterpolation())

    def _material(self, prim: Usd.Prim) -> str | None:
        """Its key in `surfaces`."""
        material, _ = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("preview")
        if not material:
            return None
        key, surfaces = _shared_path(material.GetPrim()), self._found.surfaces
        if key not in surfaces and (surface := preview_surface.read(material, self._time, self._found)):
            surfaces[key] = surface
        return key if key in surfaces else None


def _shared_path(prim: Usd.Prim) -> str:
    """The same for a prim in each instance of a prototype."""
    return str((prim.GetPrimInPrototype() if prim.IsInstanceProxy() else prim).GetPath())
