"""The devices that could render."""

import contextlib
from typing import Any

from engine.gpu.instance import Instance


def list_devices() -> list[dict[str, Any]]:
    with contextlib.closing(Instance()) as instance:
        fields = ("index", "name", "kind", "api", "driver", "memory")
        return [{field: getattr(adapter, field) for field in fields} for adapter in instance.adapters()]
