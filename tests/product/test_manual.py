"""The manual's links lead somewhere, its pages list every demo, and its first examples run."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from engine import Scene

ROOT = Path(__file__).parents[2]
README, DOCS = ROOT / "README.md", sorted(ROOT.glob("docs/*.md"))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def built(source):
    exec(source, namespace := {})
    namespace["build"](scene := Scene())
    return scene


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [README, ROOT / "CHANGELOG.md", *DOCS]:
        for file, anchor in links(page):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(DOCS) <= {ROOT / file for file, _ in links(README)}


def test_the_gallery_has_every_demo_under_its_key():
    spelt = {"-": "Minus", "=": "Equals"}
    demos = tomllib.loads((ROOT / "config.toml").read_text("utf-8"))["scenes"]
    shown = re.findall(r"^## (\w+)\. \[(\w+)\]", prose(ROOT / "docs/gallery.md"), re.MULTILINE)
    assert shown == [(spelt.get(demo["key"], demo["key"]), demo["name"]) for demo in demos]


@pytest.mark.parametrize("page", ["README.md", "docs/start.md", "docs/physics.md", "docs/data.md"])
def test_a_pages_plugins_show_something(page):
    plugins = [source for source in examples(page) if "def build" in source]
    assert plugins
    for scene in map(built, plugins):
        scene.advance(0.1)
        assert any(node.shape for node in scene.nodes)


def test_the_first_game_topples_its_tower():
    scene = built(examples("docs/start.md")[0])
    scene.click(None)
    for _ in range(180):
        scene.advance(1 / 60)
    assert scene.nodes[1].positions[:, 1].max() < 2


def test_the_first_data_set_has_the_boxs_mask_and_depth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(examples("docs/start.md")[-1], {})
    with np.load("0000.npz") as first:
        assert first["depth"][first["mask"]].min() == pytest.approx(4.5, abs=1e-3)
