"""Text as a shape. It is here because its fonts are pygame's; other packages see only triangles."""

import os
from pathlib import Path

from engine.content import params
from engine.content.checked import Param
from engine.content.geometry import Geometry
from engine.content.params import Flag, Number, choice, flag, length, number, optional
from engine.content.shapes import TriangleShape
from engine.scene.events.labels import shares_of, to_font

MAX_CHARACTERS = 10_000


def _to_text(given: object) -> str:
    if len(text := str(given)) > MAX_CHARACTERS:
        raise ValueError(f"{len(text):,} characters are over the limit of {MAX_CHARACTERS:,}")
    return text


class Text(TriangleShape):
    """Solid letters that are read from +Z. `height` is that of a capital."""

    _positional = ("text", "height", "depth")

    text: Param[object, str] = Param(_to_text, "")
    height: Number = length(0.3)
    depth: Number = length(0.05)
    font: Param[str | os.PathLike[str] | None, str | None] = optional(to_font)
    bold: Flag = flag(False)
    align: params.Text = choice("center", "left", "right")
    line_spacing: Number = number(1, 0, 100)

    def _tessellate(self) -> Geometry:
        import pygame

        from engine.app.display.style import font_file
        from engine.content.lettering import solid_text

        pygame.font.init()
        own = Path(pygame.__file__).with_name(pygame.font.get_default_font())
        file = (self.font and font_file(self.font, self.bold)) or str(own)
        align = shares_of(self.align)[0]
        return solid_text(file, self.text, self.height, self.depth, align, self.line_spacing)
