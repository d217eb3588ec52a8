"""Lights a model that is opened on its own, by looking at what its first view shows."""

import math
from dataclasses import dataclass

import numpy as np

from engine.content.colors import LUMINANCE
from engine.content.lights import DirectionalLight, Light, PointLight
from engine.content.materials import Material
from engine.content.skies import GradientSky, Sky
from engine.scene.cameras.setting import Setting
from engine.scene.cameras.survey import Sample, shown_contents
from engine.scene.graph.node_table import NodeTable

FILL = 0.15  # the sky's share beside a file's own lights
VIEW_LAMP = "first view's lamp"
GRID = (12, 9)
SKY_RAYS, GLOW_SAMPLES, MOST_LAMPS = 16, 32, 64
SEALED = 0.002  # where a smaller share of the rays from what is seen reach the sky
DARK = 0.01  # the irradiance below which little glowing parts are not a room's light


class ViewLamp(PointLight):
    """Stands by the first camera where no other light reaches. It is not the file's own."""


def remove_view_lamp(scene: Setting) -> None:
    for node in scene.nodes:
        if isinstance(node.light, ViewLamp):
            node.light = None


def light_first_view(scene: Setting, sample: Sample, subject: Sample, is_inside: bool) -> None:
    """`sample` is of the whole model, and `subject` of the part that the camera is meant to show."""
    camera, table = scene.camera, scene._table
    glow = _own_light(table, subject, least_glow=0.005 if is_inside else 0.02)
    low, high = sample.box
    is_among = bool(((low < camera.position) & (camera.position < high)).all())
    if glow or is_among:
        probe = _Probe(scene, sample)
        if glow and (seen := probe.unshadowed_irradiance()):
            glow = min(glow, seen / math.pi)  # the subject may be the lamp itself, and the view its floor
        if is_among and probe.is_dark(least_irradiance=0 if glow else DARK):
            probe.add_lamp()
    if glow:
        scene.sky = GradientSky(bottom=0.3, top=(0.9, 1, 1.2), strength=min(FILL * glow, 1e20))
    else:
        behind_left = -camera.rotation.y + 215
        # Through solid glass, only a wide sun is found often enough to light what lies behind.
        has_glass = any(m.transmission and not m.thin for m in table.materials.items.values())
        scene.sky = Sky(72 if is_inside else 42, behind_left % 360, sun_size=25 if has_glass else 3)


def radiances(table: NodeTable) -> np.ndarray:
    """The most light that each material gives, by its number."""
    values = np.zeros(len(table.materials) + 1)
    for number, material in table.materials.items.items():
        values[number] = LUMINANCE @ (material.color if material.unlit else material.radiance)
    return values


def _own_light(table: NodeTable, subject: Sample, least_glow: float) -> float:
    """Roughly the radiance of a white surface under the file's lights, or 0 if they do not light it."""
    low, high = subject.box
    irradiance, size = 0.0, max(float((high - low).max()), 1e-20)
    for light, rows in shown_contents(table):
        if isinstance(light, Light):
            distances = np.linalg.norm(table.world[rows, :, 3] - (low + high) / 2, axis=1)
            falloff = len(rows) if isinstance(light, DirectionalLight) else (distances**2 + size**2 / 4) ** -1
            irradiance += float(light.intensity * (LUMINANCE @ light.color) * np.sum(falloff))
    glowing = radiances(table)
    for number, material in table.materials.items.items():
        # An emission texture is mostly black: little lamps and dials that light nothing.
        glowing[number] *= not (material.emission_texture or material.unlit)
    glow = float(np.average(glowing[subject.materials], weights=subject.areas))
    return irradiance / math.pi + (glow if glow > least_glow or irradiance else 0)


def _is_clear(material: Material) -> bool:
    is_faint = material.alpha < 0.5 or material.alpha_mode == "mask" or material.alpha_texture is not None
    return material.transmission > 0.5 or (material.alpha_mode != "opaque" and is_faint)


@dataclass
class _Arrival:
    """Light from one place at each of some points, shadows aside."""

    directions: np.ndarray
    distances: np.ndarray
    irradiances: np.ndarray


class _Probe:
    """The lit surfaces that the camera sees, found by a few rays that pass through glass."""

    def __init__(self, scene: Setting, sample: Sample) -> None:
        self._scene, self._sample, self._random = scene, sample, np.random.default_rng(0)
        self._clear = [node for node in scene.nodes if node.shape and _is_clear(node.material)]
        camera = scene.camera
        rays = np.array([camera.ray((x + 0.5, y + 0.5), GRID) for x, y in np.ndindex(GRID)])
        hits = scene.raycast(rays[:, 0] + camera.near * rays[:, 1], rays[:, 1], ignore=self._clear)
        materials = [node.material if node else None for node in hits.nodes]
        lit = np.array(
            [bool(m and not m.unlit and (m.emission_texture or not any(m.radiance))) for m in materials]
        )
        self._distances, self._normals = hits.distances[lit] + camera.near, hits.normals[lit]
        self._gap = 1e-3 * float(np.median(self._distances)) if lit.any() else 0.0
        self._points = hits.points[lit] + self._gap * self._normals

    def unshadowed_irradiance(self) -> float:
        """At the median point. 0 if no lit surface is seen."""
        arrivals = self._arrivals(self._points)
        return float(np.median(sum(a.irradiances for a in arrivals))) if arrivals and self._gap else 0.0

    def is_dark(self, least_irradiance: float) -> bool:
        """Whether neither the sky nor the file's lights reach what is seen, or the surfaces around that."""
        if not self._gap:
            return False
        directions = self._random.normal(size=(SKY_RAYS, *self._points.shape))
        directions = self._normals + 0.99 * directions / np.linalg.norm(directions, axis=2, keepdims=True)
        origins = np.broadcast_to(self._points, directions.shape)
        around = self._scene.raycast(origins.reshape(-1, 3), directions.reshape(-1, 3), ignore=self._clear)
        if 1 - around.found.mean() > SEALED:
            return False
        beyond = (around.points + self._gap * around.normals)[around.found][:: SKY_RAYS // 2 + 1]
        points, irradiance = np.concatenate([self._points, beyond]), 0.0
        for arrival in self._arrivals(points):
            reach = np.maximum(arrival.distances - self._gap, 0)
            blocked = self._scene.raycast(points, arrival.directions, reach, ignore=self._clear).found
            irradiance += float((arrival.irradiances * ~blocked).mean())
            if irradiance > least_irradiance:
                return False
        return True

    def add_lamp(self) -> None:
        """Above the camera and to its left, so that shapes show, and as bright as the nearer things need."""
        camera, distance = self._scene.camera, float(np.quantile(self._distances, 0.1))
        start, aside = camera.position + camera.near * camera.forward, camera.axes @ (-0.6, 0.8, 0)
        wall = self._scene.raycast(start, aside, distance / 2)
        position = start + aside * (wall.distance if wall else distance / 2) / 2
        lamp = ViewLamp(intensity=min(2 * distance**2, 1e30))
        self._scene.add(lamp, position=position, name=VIEW_LAMP)

    def _arrivals(self, points: np.ndarray) -> list[_Arrival]:
        table, arrivals = self._scene._table, []
        lamps = [
            (light, row) for light, rows in shown_contents(table) if isinstance(light, Light) for row in rows
        ]
        step = len(lamps) // MOST_LAMPS + 1
        for light, row in lamps[::step]:
            power = step * light.intensity * float(LUMINANCE @ light.color)
            if isinstance(light, DirectionalLight):
                toward = np.broadcast_to(-table.world[row, :, :3] @ light.direction, points.shape)
                arrivals.append(_Arrival(toward, np.full(len(points), np.inf), np.full(len(points), power)))
            else:
                arrivals.append(self._from(table.world[row, :, 3], points, power))
        sample = self._sample
        powers = radiances(table)[sample.materials] * sample.areas
        if total := powers.sum():
            for pick in self._random.choice(len(powers), GLOW_SAMPLES, p=powers / total):
                place = self._random.dirichlet((1, 1, 1)) @ sample.corners[pick]
                arrival = self._from(place, points, total / GLOW_SAMPLES)
                cosines = -arrival.directions @ (sample.normals[pick] / np.linalg.norm(sample.normals[pick]))
                material = table.materials.items[sample.materials[pick]]
                arrival.irradiances *= (
                    np.abs(cosines) if material.double_sided or material.unlit else cosines.clip(0)
                )
                arrivals.append(arrival)
        return arrivals

    def _from(self, place: np.ndarray, points: np.ndarray, intensity: float) -> _Arrival:
        offsets = np.where((points == place).all(axis=1, keepdims=True), self._gap, place - points)
        distances = np.linalg.norm(offsets, axis=1)
        return _Arrival(offsets / distances[:, None], distances, intensity / distances**2)
