"""What reaches the audio device. SDL's disk driver is one that writes it to a file."""

import wave

import numpy as np
import pygame
import pytest

from engine import Box, RaywalkError, Scene
from engine.app.speakers import Speakers
from engine.scene.sounds import MOST_VOICES

RATE = 44100
LEVEL = np.full(RATE // 10, 0.5)


@pytest.fixture
def speakers(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(tmp_path / "heard.raw"))
    monkeypatch.chdir(tmp_path)
    yield (made := Speakers())
    made.close()


def listen(speakers, scene, frames=4096):
    """The next samples, after those that were on their way, from -1 to 1."""
    speakers.play(scene)
    start = len(recording()) + 4096
    while len(recording()) < start + frames:
        pygame.time.wait(5)
    return recording()[start : start + frames]


def recording():
    samples = np.fromfile("heard.raw", np.int16)
    return samples[: len(samples) // 2 * 2].reshape(-1, 2) / 32767


def test_a_sound_pans_and_fades_with_its_node_and_the_listener(speakers):
    scene = Scene()
    scene.camera.position = (0, 0, 0)
    source = scene.add(Box(), position=(0, 0, -2))
    hum = source.sound(LEVEL, loop=True)

    def levels():
        return listen(speakers, scene, 1024).mean(axis=0)

    assert levels() == pytest.approx([0.5 / np.sqrt(2)] * 2, abs=0.01)
    source.position = (6, 0, 0)  # twice its reach
    left, right = levels()
    assert np.hypot(left, right) == pytest.approx(0.25, abs=0.01) and right > 8 * left > 0
    scene.camera.rotation.y, hum.volume = 180, 0.5
    assert levels() == pytest.approx((right / 2, left / 2), abs=0.005)

    scene.paused, music = True, scene.sound(np.c_[LEVEL, 0 * LEVEL], loop=True)
    assert levels() == pytest.approx((0.5, 0), abs=0.01)
    assert not listen(speakers, Scene()).any()
    scene.paused = False
    music.stop()
    assert levels()[0] == pytest.approx(right / 2, abs=0.005)
    source.remove()
    assert not levels().any() and not hum.playing


def test_a_file_plays_once_at_its_own_pitch(speakers):
    with wave.open("tone.wav", "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((16000 * np.sin(np.arange(2000) * 2 * np.pi * 440 / 8000)).astype(np.int16))
    scene = Scene()
    sound = scene.sound("tone.wav")
    while sound.playing:
        listen(speakers, scene, 1)
    listen(speakers, scene, 1)
    heard = recording()[:, 0]
    assert np.abs(np.fft.rfft(heard, 4 * RATE)).argmax() / 4 == pytest.approx(440, abs=2)
    assert np.ptp(np.flatnonzero(np.abs(heard) > 0.1)) / RATE == pytest.approx(0.25, abs=0.01)


def test_too_many_sounds_end_the_oldest_and_a_broken_file_warns_once(speakers, caplog):
    scene, long = Scene(), np.zeros(60_000)
    music, first = scene.sound(long, rate=1000, loop=True), scene.sound(long, rate=1000)
    speakers.play(scene)
    others = [scene.sound(long, rate=1000) for _ in range(MOST_VOICES - 1)]
    speakers.play(scene)
    assert music.playing and not first.playing and all(sound.playing for sound in others)

    with open("broken.ogg", "w") as file:
        file.write("noise")
    for _ in range(2):
        sound = scene.sound("broken.ogg")
        speakers.play(scene)
    assert not sound.playing and caplog.text.count("broken.ogg cannot be played") == 1


def test_with_no_device_or_no_window_it_is_silent_and_keeps_little(speakers, monkeypatch, caplog, capfd):
    monkeypatch.setenv("SDL_AUDIODRIVER", "alsa")
    monkeypatch.setenv("AUDIODEV", "no-such-device")
    scene = Scene()
    speakers.play(scene)
    sounds = [scene.sound(LEVEL[:9]) for _ in range(1000)]
    assert sum(sound.playing for sound in sounds) == MOST_VOICES
    speakers.play(scene)
    assert not any(sound.playing for sound in sounds) and not caplog.text and not pygame.mixer.get_init()
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("missing.wav", {}, "no such file"),
        (np.zeros((9, 3)), {}, "shape"),
        ([], {}, "shape"),
        (440, {}, "got 440"),
        ([0, np.nan], {}, "NaN"),
        (LEVEL, {"rate": 0}, "rate"),
        (LEVEL, {"volume": 2}, "from 0 to 1"),
        (LEVEL, {"volumn": 1}, "did you mean 'volume'"),
        (LEVEL, {"looop": True}, "did you mean 'loop'"),
    ],
)
def test_mistakes_are_refused_at_once(source, options, message):
    with pytest.raises((TypeError, ValueError, RaywalkError), match=message):
        Scene().sound(source, **options)
