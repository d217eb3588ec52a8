"""What a scene asks to be heard, and how loud that is in each ear. Playing it is the window's job."""

import collections
import io
import math
import os
import wave
from pathlib import Path
from typing import Any

import numpy as np

from engine.content.checked import Value, refuse_arguments
from engine.content.files import find_user_file
from engine.content.params import Number, fraction, number, to_number, to_numbers
from engine.core.signatures import signature_of
from engine.scene.cameras.camera import Camera

SAMPLE_RATE = 44100
MOST_VOICES = 64
WIDEST_PAN = 0.9  # a sound in one ear alone is unpleasant


class Sound(Value):
    """One playing of a sound. Beyond `reach` metres, it is half as loud at each doubling of the distance."""

    volume: Number = fraction(1)
    reach: Number = number(3, 1e-30)

    _source: Path | bytes = b""
    _loop = False
    _stopped = False
    _node: Any = None
    _point: np.ndarray | None = None

    @property
    def playing(self) -> bool:
        return not self._stopped and not (self._loop and self._node is not None and self._node.removed)

    def stop(self) -> None:
        self._stopped = True


class Voice:
    """A sound as the window reads it. `source` is a file, or the bytes of one."""

    def __init__(self, sound: Sound) -> None:
        self.sound, self.source, self.loops = sound, sound._source, sound._loop
        self.is_placed = sound._point is not None

    def gains(self, ears: Camera) -> tuple[float, float]:
        """Left and right: the inverse distance law, and a pan of constant power."""
        sound, node = self.sound, self.sound._node
        if sound._point is None:
            return sound.volume, sound.volume
        if node is not None and not node.removed:
            sound._point = node.world_position
        toward = sound._point - ears.position
        if not math.isfinite(distance := math.hypot(*toward)):
            return 0.0, 0.0
        loudness = sound.volume * min(sound.reach / (distance or sound.reach), 1)
        # What passes through the listener's head must not leap from ear to ear.
        side = float(toward @ ears.axes[:, 0]) / max(distance, sound.reach / 4)
        angle = (1 + WIDEST_PAN * side) * math.pi / 4
        return loudness * math.cos(angle), loudness * math.sin(angle)


class Soundscape:
    """A scene's loops, and the other sounds until a window takes them. With none, the oldest are dropped."""

    def __init__(self) -> None:
        self.loops: list[Sound] = []
        self.waiting: collections.deque[Sound] = collections.deque(maxlen=MOST_VOICES)

    def play(
        self, source: Any, where: Any, loop: bool = False, rate: float = SAMPLE_RATE, **settings: Any
    ) -> Sound:
        """`where` is a node, a point or None."""
        known = ("loop", "rate", *signature_of(Sound).parameters)
        refuse_arguments("sound", {name: None for name in settings if name not in known}, known)
        sound = Sound(**settings)
        is_file = isinstance(source, str | os.PathLike)
        sound._source, sound._loop = find_user_file(source) if is_file else _to_wav(source, rate), bool(loop)
        if hasattr(where, "world_position"):
            sound._node, sound._point = where, where.world_position
        elif where is not None:
            sound._point = np.array(to_numbers(where, 3))
        if loop:
            self.loops = [*(other for other in self.loops if other.playing), sound]
        else:
            if len(self.waiting) == MOST_VOICES:
                self.waiting[0].stop()
            self.waiting.append(sound)
        return sound

    def __copy__(self) -> Soundscape:
        twin = Soundscape()
        twin.loops = self.loops.copy()
        twin.waiting += self.waiting
        return twin


def _to_wav(source: Any, rate: float) -> bytes:
    samples = np.asarray(source)
    is_numbers = samples.dtype.kind == "f" or samples.dtype == np.int16
    if not is_numbers or not samples.size or not samples.ndim or samples.shape[1:] not in ((), (1,), (2,)):
        given = f"{samples.dtype} of shape {samples.shape}" if samples.ndim else repr(source)
        raise ValueError(
            f"sound(): expected a file name, or floats from -1 to 1 of shape (n,) or (n, 2), got {given}"
        )
    if not np.isfinite(samples).all():
        raise ValueError("sound(): the samples hold NaN or infinity")
    try:
        rate = to_number(rate, 1000, 384_000)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sound(): rate: {error}") from None
    if samples.dtype.kind == "f":
        samples = np.rint(32767.0 * samples.clip(-1, 1).astype(np.float32))
    with wave.open(file := io.BytesIO(), "wb") as wav:
        wav.setparams((samples.size // len(samples), 2, round(rate), 0, "NONE", ""))
        wav.writeframes(samples.astype(np.int16).tobytes())
    return file.getvalue()
