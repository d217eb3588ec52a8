"""Mistakes in a scene, the config or a shader."""

import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.device.recovery import TWICE
from engine.app.device.shaders import ShaderReloader
from engine.app.display import style as ui
from engine.app.display.layer import PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.app.options import Options
from engine.core.console import say

MAX_PROBLEM_LINES = 18


class Problems(PaintedLayer):
    """A mistake stays over the picture until it is mended. It goes to the terminal too, to be copied."""

    def __init__(
        self,
        window: Window,
        options: Options,
        config: LiveConfig,
        shaders: ShaderReloader,
        director: Director,
    ) -> None:
        super().__init__(window)
        self._options, self._config, self._shaders, self._director = options, config, shaders, director
        self.shown: list[str] = []

    def content(self) -> list[str]:
        found = (self._config.problem, self._shaders.problem, *self._director.problems)
        problems = list(dict.fromkeys(filter(None, found)))
        for problem in problems:
            if problem not in self.shown and self._options.interactive:  # a benchmark raises it instead
                say(problem)
        self.shown = problems
        return problems

    def paint(self, content: list[str], style: ui.Style) -> Sprites:
        width = min(style.px(720), style.window[0] - 6 * style.px(ui.MARGIN))
        rows: list[pygame.Surface] = []
        for problem in content:
            headline, _, detail = problem.partition("\n")
            lines = style.paragraph(headline, width, ui.BAD, 15, True)
            lines += [style.gap(6), *style.paragraph(detail, width, ui.TEXT, 13, False, ui.MONO)]
            rows += [*lines[:MAX_PROBLEM_LINES], style.gap(8)]
        if not all(TWICE in problem for problem in content):
            rows.append(style.text("Mend the file and save it: raywalk reloads by itself.", ui.DIM, 12))
        card = style.card(rows, (34, 14, 16, 248), padding=16)
        return [(card, style.place(card, "center"))]
