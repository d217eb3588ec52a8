from engine.gpu import spirv
from engine.renderer import programs


def test_the_spirv_is_that_of_the_sources():
    """Users without a compiler depend on it. Run scripts/build-shaders after editing a shader."""
    assert {path.name for path in programs.SHIPPED.glob("*.spv")} == set(programs.shipped_sources())


def test_a_checkout_with_windows_line_ends_finds_the_same_spirv(tmp_path):
    sources = spirv.read_sources(programs.SHADERS)
    for name, text in sources.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert spirv.read_sources(tmp_path) == sources
