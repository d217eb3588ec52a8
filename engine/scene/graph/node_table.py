"""Every node and instance of a scene as one row of packed arrays, and the search for what changed."""

import copy
from typing import Any

import numpy as np

from engine.content.lights import Light
from engine.content.materials import Material
from engine.content.shapes import Shape
from engine.core.kernels import spread
from engine.core.locks import Rank, new_lock
from engine.core.tables import Ranges, grown
from engine.scene.graph import placement
from engine.scene.graph.blocks import Block, writable
from engine.scene.graph.placement import EDITED, NONE, RECOLORED, RESHAPED, VISIBLE
from engine.scene.graph.registry import Registry

MAX_ROWS = 10_000_000
NODES_PER_BLOCK = 1024


class NodeTable:
    """After `update`, `world`, `color` and `state` are current, and the stamps say what changed when.

    Whoever changes it, or reads more than one thing from it, holds `lock`.
    """

    def __init__(self) -> None:
        self.lock = new_lock(Rank.SCENE)
        self.contents: Registry[Shape | Light] = Registry(self.lock)
        self.materials: Registry[Material] = Registry(self.lock)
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
        self.changed_at = np.zeros(1, np.int64)
        self.reshaped_at = np.zeros(1, np.int64)  # changed in more than colour or material
        self.moved_at = np.zeros(1, np.int64)  # 0 until it moves after its first update
        self._seen = np.zeros((1, 12))
        self._dirty = np.zeros(1, np.uint8)

        self._ranges = Ranges()
        self._next_id = 0
        self._node_blocks: list[Block] = []
        self._instance_blocks: list[Block] = []
        self._free_rows: list[tuple[Block, int]] = []
        self._retired_rows: list[tuple[Block, int]] = []  # of removed nodes, while a view of them is left
        self._edited = False

    def __len__(self) -> int:
        return self._ranges.end

    @property
    def color(self) -> np.ndarray:
        """Each row's own colour, or NaN where it has its material's."""
        return self._seen[:, 9:]

    def take_row(self, node: Any) -> tuple[Block, int]:
        if not self._free_rows:
            self._find_free_rows()
        block, index = self._free_rows.pop()
        block.owners[index] = node
        self.node_id[block.rows[index]] = self._next_id
        self._next_id += 1
        block.at_rest.clear()
        block.positions[index], block.rotations[index], block.scales[index] = 0, 0, 1
        block.colors[index] = np.nan
        self._dirty[block.rows[index]] |= placement.NEW
        return block, index

    def free_row(self, block: Block, index: int) -> None:
        block.owners[index] = None
        self.edit(block.rows[index], parent=NONE, content=NONE, material=NONE, node_id=NONE, flags=0)
        self._shelve(block, index)

    def take_instances(self, count: int, owner: Any) -> Block:
        block = self._take_block(count, owner)
        block.is_lent = True
        self.instance_index[block.rows.start : block.rows.stop] = np.arange(count)
        self._instance_blocks.append(block)
        self._dirty[block.rows.start : block.rows.stop] |= placement.NEW
        return block

    def free_instances(self, block: Block) -> None:
        rows = slice(block.rows.start, block.rows.stop)
        self.edit(rows, parent=NONE, content=NONE, material=NONE, flags=0, state=0)
        self.node_id[rows] = self.instance_index[rows] = NONE
        self.changed_at[rows] = self.reshaped_at[rows] = self.tick + 1
        self._instance_blocks.remove(block)
        self._ranges.give_back(block.rows)

    def edit(self, rows: int | slice, **columns: int) -> None:
        for name, value in columns.items():
            getattr(self, name)[rows] = value
        self._dirty[rows] |= RECOLORED if columns.keys() == {"material"} else EDITED
        self._edited = True

    def nodes(self) -> list[Any]:
        with self.lock:
            return [node for block in self._node_blocks for node in block.owners if node is not None]

    def shown_rows(self) -> np.ndarray:
        """The visible rows that hold a shape or a light."""
        return np.flatnonzero((self.state & VISIBLE > 0) & (self.content != NONE)).astype(np.int32)

    def owner(self, row: int) -> tuple[Any, int | None]:
        """The node of a row, and the row's index among that node's instances if it has any."""
        for block in self._node_blocks:
            if row in block.rows:
                return block.owners[row - block.rows.start], None
        block = next(block for block in self._instance_blocks if row in block.rows)
        return block.owners, row - block.rows.start

    def update(self) -> None:
        """Compares what users can write with what was last seen, and places what differs."""
        with self.lock:
            self._update()

    def __reduce__(self) -> tuple[Any, ...]:
        """Blocks, then empty nodes, then what is in those: however nodes are linked, nothing nests deep."""
        with self.lock:
            self._update()
            blocks, nodes = self._node_blocks + self._instance_blocks, self.nodes()
            owners = [copy.copy(block.owners) for block in self._node_blocks]
            owners += [block.owners for block in self._instance_blocks]
            own = {
                name: copy.deepcopy(value) if isinstance(value, Ranges) else copy.copy(value)
                for name, value in vars(self).items()
                if name not in ("lock", "contents", "materials")
            }
            registries = self.contents.saved(), self.materials.saved()
            return NodeTable, (), (blocks, owners, [(node, node._saved()) for node in nodes], own, registries)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        blocks, owners, nodes, own, (contents, materials) = state
        for block, its_owners in zip(blocks, owners, strict=True):
            block.owners = its_owners
        for node, saved in nodes:
            vars(node).update(saved, _lock=self.lock)
        vars(self).update(writable(own))
        self.contents.restore(contents)
        self.materials.restore(materials)

    def parts(self) -> list[Any]:
        """All that a user may hold of it."""
        blocks = self._node_blocks + self._instance_blocks
        arrays = [array for block in blocks for array in (*block.arrays, block.color_rows)]
        return [*self.nodes(), *self.contents.items.values(), *self.materials.items.values(), *arrays]

    def _update(self) -> None:
        for block in self._instance_blocks:
            block.owners._follow_material_color()
        blocks = self._node_blocks + self._instance_blocks  # parents come before instances
        differing = sum(self._compare(block) for block in blocks if block.may_differ())
        if edited := self.contents.find_edits():
            marks = np.zeros(len(self.contents) + 1, np.uint8)  # the last is for rows without content
            marks[edited] = [
                RECOLORED if isinstance(self.contents.items[n], Light) else RESHAPED for n in edited
            ]
            self._dirty |= marks[self.content]
        if not differing and not edited and not self._edited:
            return
        self.tick += 1
        arrays = (self._seen, self._dirty, self.parent, self.flags, self.state, self.world)
        stamps = (self.changed_at, self.reshaped_at, self.moved_at, self.tick)
        shown_or_hidden = 0
        for block in blocks:
            shown_or_hidden += sum(
                spread(placement.place, block.rows.start, block.rows.stop, *arrays, *stamps)
            )
        if self._edited or shown_or_hidden:
            self.layout_tick = self.tick
        self._dirty[:] = 0
        self._edited = False

    def _compare(self, block: Block) -> int:
        block.at_rest = []
        if differing := self._take_in(block.rows, block.arrays):
            return differing
        block.at_rest = [bytearray(array.data) for array in block.arrays]
        if not block.is_lent:
            return 0
        # Views are written without the lock: a write since the comparison may already be in the copy.
        pairs = zip(block.at_rest, block.arrays, strict=True)
        return self._take_in(block.rows, [np.frombuffer(kept).reshape(array.shape) for kept, array in pairs])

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
        for name in ("parent", "content", "material", "node_id", "instance_index"):
            setattr(self, name, grown(getattr(self, name), len(self) + 1, NONE))
        for name in ("flags", "state", "world", "changed_at", "reshaped_at", "moved_at", "_seen", "_dirty"):
            setattr(self, name, grown(getattr(self, name), len(self) + 1))
        return block
