import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of reference scenes and real models."""
    folder = os.environ.get("RAYWALK_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set RAYWALK_SHARED to the folder that holds yardstick/ and assets/")
    return Path(folder).resolve()
