"""`engine.render`: the picture of a scene, a build function, a scene's name or a file."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.app.stills import draw_over, is_display, render_whole
from engine.content.checked import refuse_arguments
from engine.core.mistakes import blaming
from engine.core.signatures import signature_of
from engine.core.types import Size
from engine.project.config import first_given, load_config
from engine.project.plugins import Build, build_scene, leave
from engine.renderer import kept
from engine.renderer.offline import OfflineRenderer
from engine.scene.cameras.framing import stand_mid_room
from engine.scene.events.playback import Playback
from engine.scene.scene import Scene


def render(
    scene: Scene | Build | str | os.PathLike[str],
    size: Size = (1280, 720),
    spp: int = 64,
    *,
    config: str | os.PathLike[str] | None = None,
    ground: bool | None = None,
    **options: Any,
) -> Any:
    """Linear float32 (height, width, 3), or with `display=True` tone-mapped sRGB bytes under `on_draw`.

    With `outputs`, a dict of arrays. A name is looked up in `config`, by default ./config.toml.
    `ground` adds one to the scene; a model file that is a lone object has it for `display`, unless False.
    """
    refuse_arguments("render", {name: options[name] for name in options if name not in OPTIONS}, OPTIONS)
    if isinstance(scene, str | os.PathLike):
        settings = load_config(None if config is None else Path(config))
        entry = settings.find_scene(os.fspath(scene))
        is_staged = options.get("display") and options.get("view", "path") == "path"
        if ground is None and not entry.is_plugin and not (is_staged and _is_traced_color(options)):
            ground = False
        entry = replace(entry, ground=ground)
        playback = Playback(built := build_scene(entry))
        built.bounces = first_given(built.bounces, settings.bounces)
        if options.get("panorama") and not entry.is_plugin:
            stand_mid_room(built)
        picture = None
        try:
            with blaming(entry.file):
                playback.enter()
                built.advance(0)
            picture = render(built, size, spp, **options)
        finally:
            leave(playback, entry, strict=picture is not None)
        return picture
    if callable(scene):
        build, scene = scene, Scene()
        build(scene)
    elif not isinstance(scene, Scene):
        raise TypeError(f"render() takes a Scene, a build function, a scene's name or a file, got {scene!r}")
    if ground:
        scene.add_ground()
    picture = render_whole(kept.render, scene, size, spp=spp, **options)
    if is_display(options):
        draw_over(scene, picture)
    return picture


def _is_traced_color(options: dict[str, Any]) -> bool:
    return options.get("outputs") is None and not options.get("raster")


# Known here, so that a misspelt one is refused before a scene is built or a device opened.
OPTIONS = {
    name: parameter.default
    for function in (render, kept.render, OfflineRenderer.render)
    for name, parameter in signature_of(function).parameters.items()
    if parameter.default is not parameter.empty and name != "play"
}
