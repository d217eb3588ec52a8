"""A scene's volumes as the shaders read them. They share the textures' table, as bindings are few."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.accel import voxels
from engine.content.colormaps import LEVELS, Colormap, Limits, range_of, table_of
from engine.content.volumes import Volume
from engine.core.errors import RaywalkError
from engine.core.tables import Table
from engine.renderer.gpu_scene.bindings import NONE, VOLUME
from engine.scene.graph.node_table import NodeTable
from engine.scene.volumes import placed_volumes, volume_rows

MAX_VOLUMES = 256  # every ray is tested against each
CLOUD_DEPTH, CLOUD_ALBEDO = 2, 0.5


class Use(NamedTuple):
    """An array as one of a volume's inputs. With a `cmap` it holds values."""

    name: str
    array: np.ndarray
    cmap: Colormap | None = None
    limits: Limits | None = None

    @property
    def key(self) -> tuple[Any, ...]:
        return self.name, id(self.array), self.limits


class Grid(NamedTuple):
    """In `rows`, a density's voxels are followed by its bricks."""

    array: np.ndarray  # held, so that its id stays its own
    rows: range
    after_voxels: int
    top: float  # what the shaders read as 1


def _uses(volume: Volume) -> Iterator[Use]:
    yield Use("density", volume.density)
    if (values := volume._mapped_values()) is not None:
        yield Use("values", values, volume.cmap, volume.clim)
    if isinstance(volume.color, np.ndarray):
        yield Use("color", volume.color)
    if isinstance(glow := volume.emission, np.ndarray):
        yield Use("emission", glow, *((volume.emission_cmap, volume.emission_clim) if glow.ndim == 3 else ()))


def _limits(use: Use) -> Limits:
    """All but `values` start at 0, unless they are negative, so that where there is no heat nothing glows."""
    if use.name == "values" or use.limits or (use.cmap is not None and use.array.min() < 0):
        return use.limits or range_of(use.array)
    return 0, 1 if use.name == "color" else float(use.array.max()) or 1


class VolumeTables:
    """Only arrays that are new are packed, so a volume moves or changes its numbers for nothing."""

    def __init__(self, table: NodeTable, texels: Table) -> None:
        self._table, self._texels = table, texels
        self._grids: dict[tuple[Any, ...], Grid] = {}
        self._record_rows = range(0)
        self._rows = np.zeros(0, np.intp)
        self.uniforms = {"first_volume": 0, "volume_count": 0}
        self.any_emits = self.any_is_cloud = False

    @property
    def are_there(self) -> bool:
        return len(self._rows) > 0

    def update(self, origin: np.ndarray, tick: int) -> None:
        """`tick` is the node table's at the last update."""
        rows = volume_rows(self._table)
        if not len(rows) and not self.are_there:
            return
        if np.array_equal(rows, self._rows) and self._table.changed_at[rows].max() <= tick:
            return
        if len(rows) > MAX_VOLUMES:
            raise RaywalkError(f"A scene shows at most {MAX_VOLUMES} volumes, and this has {len(rows):,}")
        placed = list(placed_volumes(self._table, origin))
        wanted = {use.key: use for _, volume, _ in placed for use in _uses(volume)}
        for key in self._grids.keys() - wanted.keys():
            self._texels.give_back(self._grids.pop(key).rows)
        for key, use in wanted.items():
            if key not in self._grids:
                self._grids[key] = self._pack(use)
        self._write_records(placed)
        self._rows = rows

    def _pack(self, use: Use) -> Grid:
        (low, high), size = _limits(use), voxels.grid_texels(use.array.shape)
        is_density = use.name == "density"
        rows = self._texels.take(size + (voxels.brick_texels(use.array.shape) if is_density else 0))
        texels = self._texels.edit(rows)
        voxels.pack_grid(use.array, low, high, texels[:size])
        if is_density:
            voxels.pack_bricks(use.array, high, texels[size:])
        return Grid(use.array, rows, rows.start + size, high)

    def _write_records(self, placed: list[tuple[int, Volume, np.ndarray]]) -> None:
        """The records come first, at a multiple of their size, and then their colour maps."""
        maps = {id(u.cmap): u.cmap for _, volume, _ in placed for u in _uses(volume) if u.cmap is not None}
        self._texels.give_back(self._record_rows)
        rows = self._record_rows = self._texels.take((len(placed) + 1) * VOLUME.texels + LEVELS * len(maps))
        first = -(-rows.start // VOLUME.texels)
        self._texels.edit(rows)
        starts = {key: rows.stop - LEVELS * (place + 1) for place, key in enumerate(maps)}
        for key, start in starts.items():
            self._texels.data[start : start + LEVELS, :3] = table_of(maps[key]).view(np.uint32)
        texels = self._texels.data[first * VOLUME.texels : (first + len(placed)) * VOLUME.texels]
        records = texels.reshape(-1).view(VOLUME.dtype)
        for index, (row, volume, to_box) in enumerate(placed):
            records[index] = VOLUME.packed(self._inputs(volume, starts) | {"to_box": to_box, "row": row})
        self.uniforms = {"first_volume": first, "volume_count": len(placed)}
        self.any_emits = bool(records["emission"].any())
        longest = np.linalg.norm(np.linalg.inv(records["to_box"][:, :, :3].astype(float)), axis=1).max(axis=1)
        is_thick = records["density"] * longest > CLOUD_DEPTH
        self.any_is_cloud = bool((is_thick & (records["color"].max(axis=1) > CLOUD_ALBEDO)).any())

    def _inputs(self, volume: Volume, map_starts: dict[int, int]) -> dict[str, Any]:
        inputs: dict[str, Any] = {"anisotropy": volume.anisotropy}
        factors: dict[str, Any] = {"color": volume.color, "emission": volume.emission}
        for name in ("values", "color", "emission"):
            inputs |= {f"{name}_size": 0, f"{name}_start": NONE, f"{name}_map": NONE}
        for use in _uses(volume):
            grid = self._grids[use.key]
            inputs |= {f"{use.name}_size": use.array.shape[:3], f"{use.name}_start": grid.rows.start}
            factors[use.name] = grid.top if use.cmap is None else 1
            if use.cmap is not None:
                inputs[f"{use.name}_map"] = map_starts[id(use.cmap)]
            elif use.name == "density":
                inputs["brick_start"] = grid.after_voxels
        return (
            inputs
            | factors
            | {"emission": np.minimum(np.multiply(factors["emission"], volume.strength), 1e30)}
        )
