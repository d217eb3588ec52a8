"""What the shaders need of a scene's distance fields: their GLSL, and rows with their boxes and uniforms."""

from collections.abc import Iterator, Mapping

from engine.content.fields import SDF, field_rows, fields_glsl
from engine.core.tables import Table
from engine.renderer.gpu_scene.material_glsl import MaterialShaders


class FieldTables:
    """The rows lie among the vertices, as a shader can bind no more tables."""

    def __init__(self, vertices: Table) -> None:
        self.shaders: MaterialShaders = ()
        self._vertices = vertices
        self._fields: dict[int, tuple[SDF, range]] = {}  # by content number
        self._sources: list[str] = []

    def follow(self, changed: Mapping[int, object]) -> Iterator[tuple[int, int]]:
        """From the contents that have changed. Gives the number and first row of each field among them."""
        for number in changed.keys() & self._fields.keys():
            self._vertices.give_back(self._fields.pop(number)[1])
        due = {number: field for number, field in changed.items() if isinstance(field, SDF)}
        for number, field in due.items():
            self._fields[number] = (field, self._vertices.take(len(field_rows(field, 0))))
            yield number, self._fields[number][1].start
        sources = sorted({field.glsl for field, _ in self._fields.values()})
        for field, rows in map(self._fields.__getitem__, due if sources == self._sources else self._fields):
            self._vertices.edit(rows)[:] = field_rows(field, sources.index(field.glsl))
        if sources != self._sources:
            self._sources, self.shaders = sources, ((fields_glsl(sources), -1),) if sources else ()
