"""Named viewpoints, and a smooth tour through them."""

import copy
from collections import UserDict
from collections.abc import Sequence

import numpy as np

from engine.core.errors import suggestion
from engine.scene.cameras.camera import Camera

LENS = ("projection", "fov", "ortho_height", "aperture", "focus_distance")
VIEWPOINT = ("position", "rotation", *LENS)


class Views(UserDict[str, Camera]):
    """Cameras by name, in the order of the tour. Each is a copy, so `scene.camera` can be stored."""

    def __setitem__(self, name: str, camera: Camera) -> None:
        if not isinstance(name, str) or not isinstance(camera, Camera):
            raise TypeError(f"scene.views holds a Camera under a name, got {name!r}: {camera!r}")
        self.data[name] = copy.copy(camera)

    def __missing__(self, name: str) -> Camera:
        raise KeyError(f"no viewpoint is named {name!r}{suggestion(str(name), self.data)}")


def look_from(camera: Camera, view: Camera) -> None:
    for name in VIEWPOINT:
        setattr(camera, name, getattr(view, name))


class Tour:
    """A monotone cubic spline: it starts and ends at rest, and never overshoots a viewpoint into a wall.

    If all the viewpoints are outside `box`, the camera swings around that instead of cutting through it.
    """

    def __init__(self, views: Sequence[Camera], box: np.ndarray | None) -> None:
        self._views = views
        places = np.array([view.position for view in views])
        forwards = np.array([view.forward for view in views])
        arms = np.zeros(len(views))
        if box is not None and ((places < box[0]) | (places > box[1])).any(axis=1).all():
            arms = ((np.mean(box, axis=0) - places) * forwards).sum(axis=1).clip(0)
        turns = np.unwrap([view.rotation for view in views], period=360, axis=0)
        lenses = [(view.fov, view.view_height, view.aperture, view.focus_distance) for view in views]
        self._knots = np.c_[places + arms[:, None] * forwards, turns, arms, lenses]
        steps = np.diff(self._knots, axis=0)
        before, after = steps[:-1], steps[1:]
        self._slopes = np.zeros_like(self._knots)
        # Fritsch and Butland's harmonic mean, which is 0 where a value turns back.
        np.divide(2 * before * after, before + after, out=self._slopes[1:-1], where=before * after > 0)

    def place(self, camera: Camera, along: float) -> None:
        """`along` is 0 at the first viewpoint and 1 at the second. Past the last, the camera stays there."""
        along = min(along, len(self._views) - 1)
        leg = min(int(along), len(self._views) - 2)
        t, (start, end), (leaving, arriving) = (
            along - leg,
            self._knots[leg : leg + 2],
            self._slopes[leg : leg + 2],
        )
        now = start + t * t * (3 - 2 * t) * (end - start) + t * (1 - t) * ((1 - t) * leaving - t * arriving)
        camera.projection = self._views[round(along)].projection
        camera.rotation = now[3:6]
        camera.position = now[:3] - now[6] * camera.forward
        camera.fov, camera.ortho_height, camera.aperture, camera.focus_distance = now[7:].clip(0)
