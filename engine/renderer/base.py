"""What the live and the offline renderer share."""

from typing import Self

from engine.renderer.tracer import Tracer


class DeviceOwner:
    """Holds a device until it is closed, or its `with` block ends."""

    def __init__(self, device: str | int | None, validate: bool, tracing: str) -> None:
        self.tracer = Tracer(device, validate, tracing)
        self.device_name = self.tracer.device.adapter.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tracing(self) -> str:
        """What walks the rays: "hardware" or "compute"."""
        return "hardware" if self.tracer.device.uses_ray_queries else "compute"

    def close(self) -> None:
        self.tracer.close()
