"""A picture made of several stills: the moments in which a shutter is open, and a cutout's layers.

Every moment is the scene as it really is then, so curved paths, spins, poses and shadows all blur rightly.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from engine.renderer.camera import Layer
from engine.renderer.cutout import ALPHA, Cutout, Layers
from engine.renderer.developing import Developer
from engine.renderer.outputs import COLOR, OUTPUTS, PLANES, Arrays
from engine.scene.cameras.shutter import Moment

Report = Callable[[float], object]
# Gives the outputs of one layer of the scene as it is now, and the Ctrl-C that cut them short, if any.
Shoot = Callable[[list[str], Layer, range, Report], tuple[Arrays, KeyboardInterrupt | None]]


@dataclass
class Composite:
    outputs: list[str]
    cutout: Cutout | None
    has_ground: bool
    is_display: bool
    _exact: Arrays = field(default_factory=dict)
    _sums: Layers = field(default_factory=dict)
    _moments: int = 0

    def expose(
        self, moments: list[Moment], play: Callable[[float], None], shoot: Shoot, report: Report
    ) -> KeyboardInterrupt | None:
        """Exact outputs are of the scene as it was given. After Ctrl-C it holds the moments so far."""
        exact = [name for name in self.outputs if name != COLOR and PLANES[OUTPUTS[name].plane].is_exact]
        wanted = self._wanted([name for name in self.outputs if name not in exact])
        try:
            if exact:
                self._exact, interrupt = shoot(exact, self._main_layer, range(1), lambda _: None)
                if interrupt:
                    raise interrupt
            for number, moment in enumerate(moments if wanted else ()):
                if moment.seconds:
                    play(moment.seconds)
                self._add(wanted, moment, shoot, _within(report, number, len(moments)))
        except KeyboardInterrupt as interrupt:
            if not self._moments:
                raise
            return interrupt
        return None

    def finish(self, developer: Developer | None) -> Arrays:
        layers, cutout = self._sums, self.cutout
        for arrays in layers.values() if self._moments > 1 else ():
            for values in arrays.values():
                values /= self._moments
        made = self._exact | layers.get(self._main_layer, {})
        if cutout and ALPHA in self.outputs:
            made[ALPHA] = cutout.alpha(layers, self.is_display)
        if COLOR in self.outputs and developer:
            seen = [arrays for layer, arrays in layers.items() if layer is not Layer.BARE_GROUND]
            developer.meter([(arrays[COLOR], arrays[ALPHA]) for arrays in seen])
            pixels = developer.develop(cutout.subject_light(layers) if cutout else made[COLOR])
            made[COLOR] = cutout.display(layers, pixels) if cutout else pixels
        elif COLOR in self.outputs and cutout:
            made[COLOR] = cutout.linear(layers)
        return {name: made[name] for name in self.outputs}

    @property
    def _main_layer(self) -> Layer:
        return Layer.SUBJECT if self.cutout else Layer.WHOLE

    def _wanted(self, averaged: list[str]) -> dict[Layer, list[str]]:
        if not averaged:
            return {}
        wanted = {self._main_layer: _once([*averaged, *[ALPHA] * bool(self.cutout or self.is_display)])}
        if self.cutout and self.has_ground and {COLOR, ALPHA} & {*averaged}:
            wanted |= {Layer.GROUND: [COLOR, ALPHA], Layer.BARE_GROUND: [COLOR]}
        return wanted

    def _add(self, wanted: dict[Layer, list[str]], moment: Moment, shoot: Shoot, report: Report) -> None:
        made: Layers = {}
        for number, (layer, names) in enumerate(wanted.items()):
            arrays, interrupt = shoot(names, layer, moment.samples, _within(report, number, len(wanted)))
            if interrupt and not self._moments:  # a shadow needs both of its layers whole
                self._sums, self._moments = {self._main_layer: made.get(self._main_layer, arrays)}, 1
            if interrupt:
                raise interrupt
            made[layer] = arrays
        for layer, sums in self._sums.items():
            for name, total in sums.items():
                np.add(made[layer][name], total, out=made[layer][name])
        self._sums, self._moments = made, self._moments + 1


def _once(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _within(report: Report, part: int, parts: int) -> Report:
    return lambda share: report((part + share) / parts)
