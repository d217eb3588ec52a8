"""Every node and instance of a scene as one row of packed arrays, and the search for what changed."""

import bisect
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.content.checked import Value, changes_after
from engine.content.lights import Light
from engine.content.materials import Material
from engine.content.shapes import Shape
from engine.core.kernels import spread
from engine.core.locks import Rank, new_lock
from engine.core.tables import Ranges, grown
from engine.scene.graph import placement
from engine.scene.graph.blocks import Block, writable
from engine.scene.graph.changes import ChangeLog
from engine.scene.graph.placement import EDITED, MOVED, NONE, RECOLORED, RESHAPED, VISIBLE
from engine.scene.graph.posed_contents import PosedContents
from engine.scene.graph.registry import Registry
from engine.scene.sounds import Soundscape

MAX_ROWS = 10_000_000
NODES_PER_BLOCK = 1024
BLOCKS_A_THREAD = 4


class NodeTable:
    """After `update`, `world`, `color` and `state` are current, and the stamps say what changed when.

    Whoever changes it, or reads more than one thing from it, holds `lock`.
    """

    def __init__(self) -> None:
        self.lock = new_lock(Rank.SCENE)
        self.contents: Registry[Shape | Light] = Registry(self.lock)
        self.materials: Registry[Material] = Registry(self.lock)
        self._posed = PosedContents(self.contents)
        self.sounds = Soundscape()
        self.mounts: dict[Any, Any] = {}  # for each camera that is a parent, the node that takes its pose
        self.tick = 0
        self.layout_tick = 0  # when a row last came, went, was hidden, or got another shape or material

        self.parent = np.full(1, NONE, np.int32)
        self.content = np.full(1, NONE, np.int32)
        self.material = np.full(1, NONE, np.int32)
        self.node_id = np.full(1, NONE, np.int32)  # the last row is never used, so that row -1 is no node's
        self.instance_index = np.full(1, NONE, np.int32)
        self.flags = np.zeros(1, np.uint8)  # VISIBLE and SOLID as set on the row
        self.state = np.zeros(1, np.uint8)  # the same, as inherited
        self.world = np.zeros((1, 3, 4))
        self.mass = np.zeros(1, np.float32)  # 0 where the row is no rigid body
        self.changed_at = np.zeros(1, np.int64)
        self.reshaped_at = np.zeros(1, np.int64)  # changed in more than colour or material
        self.moved_at = np.zeros(1, np.int64)  # 0 until it moves after its first update
        self._seen = np.zeros((1, 12))
        self._dirty = np.zeros(1, np.uint8)
        self._is_parent = np.zeros(1, bool)  # or has been

        self.has_bodies = False  # or has had
        self.hears_collisions = False
        self.lent_motions: dict[int, None] = {}  # the rows of nodes whose velocities users may have written
        self.simulation: Any = None  # of the rigid bodies, from the first frame that has one

        self._ranges = Ranges()
        self._next_id = 0
        self._node_blocks: list[Block] = []
        self._instance_blocks: dict[Block, None] = {}
        self._blocks: list[Block] = []  # those of both kinds that have rows, in the order of their rows
        self._watched: dict[Block, None] = {}  # those that may have been written to
        self._unplaced: dict[Block, None] = {}  # those with dirty rows
        self._changes = ChangeLog()
        self._values_checked = 0
        self._free_rows: list[tuple[Block, int]] = []
        self._retired_rows: list[tuple[Block, int]] = []  # of removed nodes, while a view of them is left
        self._edited = False

    def __len__(self) -> int:
        return self._ranges.end

    @property
    def color(self) -> np.ndarray:
        """Each row's own colour, or NaN where it has its material's."""
        return self._seen[:, 9:]

    @property
    def local(self) -> np.ndarray:
        """Each row's position, rotation and scale, as (n, 3, 3)."""
        return self._seen.reshape(-1, 4, 3)[:, :3]

    def take_row(self, node: Any) -> tuple[Block, int]:
        if not self._free_rows:
            self._find_free_rows()
        block, index = self._free_rows.pop()
        block.owners[index] = node
        self.node_id[block.rows[index]] = self._next_id
        self._next_id += 1
        block.touch()
        block.positions[index], block.rotations[index], block.scales[index] = 0, 0, 1
        block.colors[index] = np.nan
        self._dirty[block.rows[index]] |= placement.NEW
        self._is_parent[block.rows[index]] = False
        return block, index

    def free_row(self, block: Block, index: int) -> None:
        block.owners[index] = None
        self.lent_motions.pop(block.rows[index], None)
        self.edit(block.rows[index], parent=NONE, content=NONE, material=NONE, node_id=NONE, flags=0, mass=0)
        self._shelve(block, index)

    def take_instances(self, count: int, owner: Any) -> Block:
        block = self._take_block(count, owner)
        self.instance_index[block.rows.start : block.rows.stop] = np.arange(count)
        self._instance_blocks[block] = None
        self._dirty[block.rows.start : block.rows.stop] |= placement.NEW
        return block

    def free_instances(self, block: Block) -> None:
        rows = slice(block.rows.start, block.rows.stop)
        self.edit(rows, parent=NONE, content=NONE, material=NONE, flags=0, state=0, mass=0)
        self.node_id[rows] = self.instance_index[rows] = NONE
        self.changed_at[rows] = self.reshaped_at[rows] = self.tick + 1
        self._dirty[rows] = 0
        self._changes.note(block.rows, self.tick + 1)
        block.watched = {}
        for blocks in (self._instance_blocks, self._watched, self._unplaced):
            blocks.pop(block, None)
        if block.rows:
            del self._blocks[self._place_of(block.rows.start)]
        self._ranges.give_back(block.rows)

    def edit(self, rows: int | slice, **columns: Any) -> None:
        """`rows` are in one block."""
        for name, value in columns.items():
            getattr(self, name)[rows] = value
        self._dirty[rows] |= RECOLORED if columns.keys() == {"material"} else EDITED
        self._edited = True
        if columns.get("parent", NONE) != NONE:
            self._is_parent[columns["parent"]] = True
        if not isinstance(rows, slice) or rows.stop > rows.start:
            self._unplaced[self._block_of(rows.start if isinstance(rows, slice) else rows)] = None

    def by_block(self, rows: np.ndarray) -> Iterator[tuple[Block, slice]]:
        """The part of `rows`, which are in order, that each block holds."""
        start = 0
        while start < len(rows):
            block = self._block_of(int(rows[start]))
            yield block, slice(start, start := int(rows.searchsorted(block.rows.stop)))

    def write_poses(self, rows: np.ndarray, positions: np.ndarray, rotations: np.ndarray) -> None:
        """Moves many rows, given in order, as a user's assignments would."""
        for block, part in self.by_block(rows):
            indices = rows[part] - block.rows.start
            block.positions[indices], block.rotations[indices] = positions[part], rotations[part]
            block.touch()

    def changed_since(self, tick: int) -> np.ndarray:
        """The rows whose `changed_at` is after `tick`, in order. Some may be free by now."""
        return self._changes.rows_after(tick, self.changed_at)

    def nodes(self) -> list[Any]:
        with self.lock:
            return [node for block in self._node_blocks for node in block.owners if node is not None]

    def are_shown(self, rows: np.ndarray) -> np.ndarray:
        """Which of the rows are visible, and hold a shape or a light."""
        return (self.state[rows] & VISIBLE > 0) & (self.content[rows] != NONE)

    def owner(self, row: int) -> tuple[Any, int | None]:
        """The node of a row, and the row's index among that node's instances if it has any."""
        block = self._block_of(row)
        index = row - block.rows.start
        return (block.owners[index], None) if isinstance(block.owners, list) else (block.owners, index)

    def update(self) -> None:
        """Compares what users can write with what was last seen, and places what differs."""
        with self.lock:
            self._update()

    def __reduce__(self) -> tuple[Any, ...]:
        """Blocks, then empty nodes, then what is in those: however nodes are linked, nothing nests deep."""
        with self.lock:
            self._update()
            blocks, nodes = [*self._node_blocks, *self._instance_blocks], self.nodes()
            owners = [copy.copy(block.owners) for block in self._node_blocks]
            owners += [block.owners for block in self._instance_blocks]
            own = {
                name: copy.deepcopy(value) if isinstance(value, Ranges | ChangeLog) else copy.copy(value)
                for name, value in vars(self).items()
                if name not in ("lock", "contents", "materials", "_posed", "_watched", "_values_checked")
            }
            registries = self.contents.saved(), self.materials.saved()
            return NodeTable, (), (blocks, owners, [(node, node._saved()) for node in nodes], own, registries)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        blocks, owners, nodes, own, (contents, materials) = state
        for block, its_owners in zip(blocks, owners, strict=True):
            block.owners, block.watched = its_owners, self._watched
            block.touch()
        for node, saved in nodes:
            vars(node).update(saved, _lock=self.lock)
        vars(self).update(writable(own))
        self.contents.restore(contents)
        self.materials.restore(materials)

    def parts(self) -> list[Any]:
        """All that a user may hold of it."""
        blocks = [*self._node_blocks, *self._instance_blocks]
        arrays = [array for block in blocks for array in (*block.arrays, block.color_rows)]
        return [*self.nodes(), *self.contents.items.values(), *self.materials.items.values(), *arrays]

    def follow_cameras(self) -> None:
        for camera, mount in self.mounts.items():
            placed = (
                mount._block.positions[mount._index].tolist(),
                mount._block.rotations[mount._index].tolist(),
            )
            if placed != (camera.position.tolist(), camera.rotation.tolist()):
                mount.position, mount.rotation = camera.position, camera.rotation

    def _block_of(self, row: int) -> Block:
        return self._blocks[self._place_of(row)]

    def _place_of(self, row: int) -> int:
        return bisect.bisect(self._blocks, row, key=lambda block: block.rows.start) - 1

    def _update(self) -> None:
        self.follow_cameras()
        if self._values_checked != Value.latest_version:
            self._follow_material_colors()
        for block in list(self._watched):
            del self._watched[block]  # first, so that a loan from now on puts it back
            if block.is_held:
                self._watched[block] = None
            if block.may_differ() and self._compare(block):
                self._unplaced[block] = None
        edited, posed = self.contents.find_edits(), self._posed.find_moves()
        if edited or len(posed):
            self._mark_users_of(edited, posed)
        if self._unplaced or self._edited or edited:
            self._place()

    def _follow_material_colors(self) -> None:
        self._values_checked, ids = changes_after(self._values_checked)
        changed = set(ids or ())
        for group in (block.owners for block in self._instance_blocks):
            if ids is None or id(group._material) in changed or id(group._content) in changed:
                group._follow_material_color()

    def _mark_users_of(self, edited: list[int], posed: np.ndarray) -> None:
        marks = np.zeros(len(self.contents) + 1, np.uint8)  # the last is for rows without content
        marks[edited] = [RECOLORED if isinstance(self.contents.items[n], Light) else RESHAPED for n in edited]
        marks[posed] = RESHAPED
        for block in self._blocks:
            rows = slice(block.rows.start, block.rows.stop)
            found = marks[self.content[rows if isinstance(block.owners, list) else rows.start]]
            if found.any():
                self._dirty[rows] |= found
                self._unplaced[block] = None

    def _place(self) -> None:
        self.tick += 1
        nodes = [block for block in self._unplaced if isinstance(block.owners, list)]
        groups = {block: None for block in self._unplaced if not isinstance(block.owners, list)}
        spreads = any(
            placement.moves_a_parent(block.rows.start, block.rows.stop, self._dirty, self._is_parent)
            for block in nodes
        )
        if spreads:
            nodes = self._node_blocks
        arrays = (self._seen, self._dirty, self.parent, self.flags, self.state, self.world)
        columns = (*arrays, self.changed_at, self.reshaped_at, self.moved_at)
        shown_or_hidden = self._place_nodes(nodes, spreads, columns) if nodes else 0
        if spreads:
            below = list(self._instance_blocks)
            carried = self._dirty[[block.owners._row for block in below]] & (MOVED | EDITED)
            groups |= {below[index]: None for index in np.flatnonzero(carried)}
        for rows in (block.rows for block in groups):
            shown_or_hidden += sum(
                spread(placement.place_instances, rows.start, rows.stop, columns, self.tick)
            )
        for block in (*nodes, *groups):
            self._changes.note(block.rows, self.tick)
            self._dirty[block.rows.start : block.rows.stop] = 0
        if self._edited or shown_or_hidden:
            self.layout_tick = self.tick
        self._unplaced, self._edited = {}, False

    def _place_nodes(self, blocks: list[Block], ancestors_too: bool, columns: tuple[np.ndarray, ...]) -> int:
        edges = np.array([(block.rows.start, block.rows.stop) for block in blocks], np.int64)
        shared = placement.place_shared_parents(edges, columns, self.tick) if ancestors_too else 0
        arguments = (edges, ancestors_too, columns, self.tick)
        return shared + sum(spread(placement.place_blocks, 0, len(edges), *arguments, grain=BLOCKS_A_THREAD))

    def _compare(self, block: Block) -> int:
        block.stir()
        if differing := self._take_in(block.rows, block.arrays):
            return differing
        if block not in self._watched:
            return 0
        # Views are written without the lock: a write since the comparison may already be in the copy.
        return self._take_in(block.rows, block.come_to_rest())

    def _take_in(self, rows: range, arrays: list[np.ndarray]) -> int:
        columns = (self.node_id, self._seen, self._dirty)
        return sum(spread(placement.compare, rows.start, rows.stop, rows.start, *arrays, *columns))

    def _shelve(self, block: Block, index: int) -> None:
        (self._free_rows if block.reclaim(index) else self._retired_rows).append((block, index))

    def _find_free_rows(self) -> None:
        retired, self._retired_rows = self._retired_rows, []
        for block, index in retired:
            self._shelve(block, index)
        if 8 * len(self._free_rows) <= len(self._retired_rows):  # too few to pay for the next search
            block = self._take_block(NODES_PER_BLOCK, [None] * NODES_PER_BLOCK)
            self._node_blocks.append(block)
            self._free_rows += [(block, index) for index in reversed(range(NODES_PER_BLOCK))]

    def _take_block(self, count: int, owners: Any) -> Block:
        if len(self) + count > MAX_ROWS:
            raise ValueError(f"a scene holds at most {MAX_ROWS:,} nodes and instances")
        block = Block(self._ranges.take(count), owners)
        block.watched = self._watched
        block.touch()
        if count:
            self._blocks.insert(self._place_of(block.rows.start) + 1, block)
        for name in ("parent", "content", "material", "node_id", "instance_index"):
            setattr(self, name, grown(getattr(self, name), len(self) + 1, NONE))
        stamps = ("changed_at", "reshaped_at", "moved_at")
        for name in ("flags", "state", "world", "mass", *stamps, "_seen", "_dirty", "_is_parent"):
            setattr(self, name, grown(getattr(self, name), len(self) + 1))
        return block
