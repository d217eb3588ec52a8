"""How the window is asked to start."""

from dataclasses import dataclass, field
from typing import Any

from engine.content.params import Bounces
from engine.core.types import Size
from engine.project.plugins import Overrides


@dataclass
class Options:
    """What the command line or `engine.run` asks for. None leaves a choice to the scene or the config."""

    size: Size | None = None
    fullscreen: bool = False
    device: str | int | None = None
    validate: bool = False
    bounces: Bounces = None
    settings: dict[str, Any] = field(default_factory=dict)
    overrides: Overrides = field(default_factory=Overrides)
    interactive: bool = True
    game: bool = False
    title: str | None = None
    tracing: str | None = None
    layout: str = "traced"
    shading: str = "solid"
    port: int | None = None  # serves the window to a browser; 0 is any free one
    sky_options: dict[str, str] = field(default_factory=dict)  # `overrides.sky` as it was typed
