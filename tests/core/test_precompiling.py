import json
import os
import subprocess
import sys

from engine.core import locations
from engine.core.precompiling import listed_kernels

# The list is cut down to one quick kernel, which only a helper can have compiled.
PROGRAM = """
from engine.core import precompiling

precompiling.CORES = 2
precompiling._START = precompiling._START.replace(
    "assist()", "import engine.core.precompiling as p; l = p.listed_kernels(); "
    "p.listed_kernels = lambda: [('absent:kernel', '()'), l[1], ('engine.cli:main', '()')]; assist()"
)
precompiling.allow_helpers()
(helper,) = precompiling._helpers
assert helper.wait() == 0
precompiling.compile_kernels(precompiling.listed_kernels()[1:2])
kernel = precompiling.pkgutil.resolve_name(precompiling.listed_kernels()[1][0])
print(len(kernel.stats.cache_hits), len(kernel.stats.cache_misses))
"""


def test_a_helper_compiles_for_the_program_and_passes_over_what_is_gone(tmp_path):
    environment = os.environ | dict.fromkeys(
        ("XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(tmp_path)
    )
    command = [sys.executable, "-c", PROGRAM]
    assert subprocess.check_output(command, cwd=locations.PACKAGE.parent, env=environment).split() == [
        b"1",
        b"0",
    ]


def test_the_list_is_mostly_up_to_date(tmp_path):
    """An outdated line costs only time, so an edit of one kernel need not fail this."""
    subprocess.run([sys.executable, locations.DATA / "scripts/list-kernels", tmp_path / "now"], check=True)
    used = set(map(tuple, json.loads((tmp_path / "now").read_text())))
    assert len(used) > 10 and len(used & set(listed_kernels())) > 0.7 * len(used), "run scripts/list-kernels"
