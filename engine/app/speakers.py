"""Plays a scene's sounds through `pygame.mixer`, which starts with the first of them."""

import contextlib
import io
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cachetools
import pygame

from engine.scene.sounds import MOST_VOICES, SAMPLE_RATE, Sound, Voice

if TYPE_CHECKING:
    from engine.scene.scene import Scene

CACHE_SECONDS = 1200  # of decoded sound, at 10 MB a minute

log = logging.getLogger("raywalk")


class _Playing(NamedTuple):
    voice: Voice
    channel: pygame.mixer.Channel
    clip: pygame.mixer.Sound
    heard_in: object  # its scene's soundscape


@contextlib.contextmanager
def _native_errors_hidden() -> Iterator[None]:
    """ALSA prints eight lines about a sound card that is not there."""
    if sys.platform != "linux":
        yield
        return
    with open(os.dup(2), "wb") as errors, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(errors.fileno(), 2)


class Speakers:
    """With no audio device it is silent, and sounds end at once. A scene's loops play while it is heard."""

    def __init__(self) -> None:
        self._playing: dict[Sound, _Playing] = {}
        self._clips: cachetools.LRUCache[object, pygame.mixer.Sound | None] = cachetools.LRUCache(
            CACHE_SECONDS, lambda clip: min(max(clip.get_length() if clip else 0, 1), CACHE_SECONDS)
        )
        self._has_tried = self._owns_mixer = False

    def play(self, scene: Scene | None, is_paused: bool = False) -> None:
        """Call it every frame. A pause holds the sounds that have a place; music and menus go on."""
        from engine.scene.view import view_of  # imports numba, which a scene has loaded by now

        soundscape = view_of(scene).table.sounds if scene else None
        if self._playing and not pygame.mixer.get_init():  # the program has shut it down
            self._playing.clear()
        for sound, (voice, channel, clip, heard_in) in list(self._playing.items()):
            is_over = channel.get_sound() is not clip or not channel.get_busy()
            if is_over or not sound.playing or (voice.loops and heard_in is not soundscape):
                self._end(sound, is_over)
            elif scene and heard_in is soundscape:
                self._place(voice, channel, scene, is_paused)
            else:  # it rings out over the next scene
                channel.unpause()
        if scene and soundscape and (soundscape.waiting or soundscape.loops):
            with scene.lock:
                new = [*(loop for loop in soundscape.loops if loop not in self._playing), *soundscape.waiting]
                soundscape.waiting.clear()
            for sound in new:
                if sound.playing:
                    self._start(Voice(sound), scene, soundscape, is_paused)

    def close(self) -> None:
        for sound in list(self._playing):
            self._end(sound, not pygame.mixer.get_init())
        self._clips.clear()
        if self._owns_mixer:
            pygame.mixer.quit()
        self._has_tried = self._owns_mixer = False

    def _start(self, voice: Voice, scene: Scene, soundscape: object, is_paused: bool) -> None:
        clip = self._clip(voice.source) if self._has_device() else None
        if clip is None or (channel := self._free_channel()) is None:
            if not voice.loops:
                voice.sound.stop()
            return
        for other in [each for each in self._playing.values() if each.channel.id == channel.id]:
            self._end(other.voice.sound, True)  # it has ended since this frame began
        gains = voice.gains(scene.camera)  # first, as a channel starts at full volume
        channel.play(clip, loops=-voice.loops)
        channel.set_volume(*gains)
        self._place(voice, channel, scene, is_paused)
        self._playing[voice.sound] = _Playing(voice, channel, clip, soundscape)

    def _free_channel(self) -> pygame.mixer.Channel | None:
        """When all are busy, the oldest sound that does not loop makes way."""
        if (channel := pygame.mixer.find_channel()) is not None:
            return channel
        if oldest := next((each for each in self._playing.values() if not each.voice.loops), None):
            self._end(oldest.voice.sound, False)
        return oldest.channel if oldest else None

    def _end(self, sound: Sound, is_over: bool) -> None:
        voice, channel, *_ = self._playing.pop(sound)
        if not is_over:
            channel.stop()
        if not voice.loops:
            sound.stop()

    @staticmethod
    def _place(voice: Voice, channel: pygame.mixer.Channel, scene: Scene, is_paused: bool) -> None:
        channel.set_volume(*voice.gains(scene.camera))
        channel.pause() if voice.is_placed and (is_paused or scene.paused) else channel.unpause()

    def _has_device(self) -> bool:
        if not self._has_tried:
            self._has_tried = True
            try:
                if not pygame.mixer.get_init():
                    with _native_errors_hidden():
                        pygame.mixer.init(SAMPLE_RATE, channels=2, allowedchanges=0)
                    self._owns_mixer = True
                pygame.mixer.set_num_channels(max(pygame.mixer.get_num_channels(), MOST_VOICES))
            except pygame.error:
                return False
        return bool(pygame.mixer.get_init())

    def _clip(self, source: Path | bytes) -> pygame.mixer.Sound | None:
        """Decoded once, until its file is saved again."""
        key: object = source
        try:
            if isinstance(source, Path):
                key = (source, source.stat().st_mtime_ns)
            if key not in self._clips:
                self._clips[key] = pygame.mixer.Sound(
                    source if isinstance(source, Path) else io.BytesIO(source)
                )
        except (pygame.error, OSError) as error:
            if key not in self._clips:
                log.warning(
                    "%s cannot be played: %s", source if isinstance(source, Path) else "A sound", error
                )
            self._clips[key] = None
        return self._clips[key]
