"""What every pass is."""

from collections.abc import Iterable
from typing import ClassVar

from engine.renderer.gpu_scene.scene import Needs
from engine.renderer.plan import Mode
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.shaders import Shader, Variant


class Pass:
    """One step of a frame. Each view has an instance of its own."""

    timer: ClassVar[str]  # what the inspector calls its time
    shaders: ClassVar[tuple[Shader, ...]] = ()  # all that scripts/build-shaders is to ship

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> Iterable[Variant]:
        """Those to compile ahead, so that the window does not stall in `record`."""
        return [shader.variant() for shader in self.shaders]

    def record(self, frame: Frame) -> None:
        """Records what `frame.plan` asks of this pass, which may be nothing."""
        raise NotImplementedError
