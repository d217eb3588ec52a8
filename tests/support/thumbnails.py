"""The demos, and the small stored pictures that they are held to."""

import importlib
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from studio import blocks

from engine import Scene
from engine.renderer.offline import OfflineRenderer

ROOT = Path(__file__).resolve().parents[2]
NAMES = sorted(path.stem for path in (ROOT / "scenes").glob("[!_]*.py"))
SIZE, BOUNCES = (48, 27), 8
STORED_SAMPLES, TESTED_SAMPLES = 1024, 128

# In levels of 255, over blocks of 3x3 pixels. Noise stays under two thirds of each.
MOST_TINT, MOST_MEAN_DIFFERENCE = 3, 4
FAR_OFF, MOST_BLOCKS_FAR_OFF = 20, 5  # a lamp smaller than a pixel is met by chance


def demo(name, **options):
    importlib.import_module(f"scenes.{name}").build(scene := Scene(), **options)
    return scene


def played(name):
    scene = demo(name)
    for _ in range(3):
        scene.advance(0.4)
    return scene


def thumbnail(renderer, scene, samples=TESTED_SAMPLES, seed=0):
    return renderer.render(scene, SIZE, samples, bounces=BOUNCES, seed=seed, display=True)


def path_of(name):
    return ROOT / "tests/product/thumbnails" / f"{name}.png"


def store(renderer, name):
    """With a seed of its own, so that no test passes by sharing its noise."""
    Image.fromarray(thumbnail(renderer, played(name), STORED_SAMPLES, seed=1)).save(
        path_of(name), optimize=True
    )


def assert_like_stored(picture, name, folder):
    """A failure leaves the stored picture, this one and four times their difference in `folder`."""
    assert path_of(name).exists(), f"a new demo needs: scripts/thumbnails {name}"
    stored = np.asarray(Image.open(path_of(name)))
    difference = picture.astype(float) - stored
    off = np.abs(blocks(difference, 3))
    tint, far_off = np.abs(difference.mean(axis=(0, 1))).max(), (off.max(axis=2) > FAR_OFF).sum()
    if tint > MOST_TINT or off.mean() > MOST_MEAN_DIFFERENCE or far_off > MOST_BLOCKS_FAR_OFF:
        sheet = np.hstack([stored, picture, np.minimum(4 * np.abs(difference), 255)]).astype(np.uint8)
        Image.fromarray(sheet.repeat(8, 0).repeat(8, 1)).save(written := folder / f"{name}-difference.png")
        raise AssertionError(
            f"{name} is off by {tint:.1f} levels in all and {off.mean():.1f} a block, and {far_off} blocks "
            f"are far off: see {written}. If that is meant, run: scripts/thumbnails {name}"
        )


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"no demo is named {', '.join(sorted(unknown))}; there are {', '.join(NAMES)}")
    with OfflineRenderer() as offline:
        for each in sys.argv[1:] or NAMES:
            store(offline, each)
            print(path_of(each).relative_to(ROOT))
