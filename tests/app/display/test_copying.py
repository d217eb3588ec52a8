import threading

import numpy as np
import pytest

from engine.app.display.copying import Copier
from engine.core import jobs


@pytest.mark.parametrize("padding", [0, 3])
def test_several_threads_copy_every_row_and_no_more(monkeypatch, padding):
    monkeypatch.setattr(jobs, "offer", lambda _, work: threading.Thread(target=work).start())
    copier, random = Copier(helpers=3), np.random.default_rng(0)
    for height, width in [(1, 1), (700, 801), (1, 600_000), *random.integers(600, 1000, (12, 2))]:
        source = random.integers(0, 256, (height, width, 4), np.uint8)
        target = np.zeros((height + 1, width + padding, 4), np.uint8)
        copier.copy(source, target[:height, :width])
        assert np.array_equal(target[:height, :width], source)
        assert not target[height:].any() and not target[:, width:].any()
