import pytest

from engine import Box, Keys, Scene


def test_advance_tells_time_and_input():
    scene, frames = Scene(), []
    scene.on_frame(frames.append)
    assert not scene.started
    scene.advance(0.25)
    scene.advance(0.5, keys=Keys(["W", "Left Shift"], pressed=["Space"]))
    assert [(frame.time, frame.dt) for frame in frames] == [(0.25, 0.25), (0.75, 0.5)]
    keys = frames[1].keys
    assert scene.started and list(keys) == ["shift", "space", "w"]
    assert keys.pressed("space") and not keys.pressed("w") and keys.axis("s", "w") == 1


def test_misspellings_suggest_the_right_name():
    scene = Scene()
    with pytest.raises(ValueError, match="'space'"):
        scene.on_key("spcae")
    with pytest.raises(ValueError, match="'escape'"):
        assert "escap" in scene.advance().keys
    with pytest.raises(AttributeError, match="'time'"):
        assert scene.advance().tiem
    with pytest.raises(TypeError, match="'value'"):
        scene.slider("a", vlaue=1)
    with pytest.raises(AttributeError, match="'text'"):
        scene.hud().txt = "x"


def test_who_takes_a_key():
    scene, heard = Scene(), []
    scene.on_key("r")(lambda: None)
    scene.on_key("p")(lambda: False)
    scene.on_key(lambda key: heard.append(key) or key == "x")
    assert [scene.press(key) for key in "Rpxy"] == [True, False, True, False]
    assert heard == list("rpxy")


def test_a_click_goes_up_through_the_parents_to_the_scene():
    scene, order = Scene(), []
    parent = scene.add()
    scene.add(Box(), parent=parent).on_click(lambda: order.append("child"))
    parent.on_click(lambda hit: order.append(round(hit.distance, 3)))
    scene.on_click(lambda: order.append("scene"))
    assert scene.click(scene.raycast((0, 0, 3), (0, 0, -1)))
    assert order == ["child", 2.5, "scene"]


def test_sliders_and_toggles():
    scene, changes = Scene(), []
    count = scene.slider("Count", 1, 9, value=3, step=2)
    count.on_change(changes.append)
    for value in (3.4, 5.9, 100):
        count.value = value
    assert changes == [5, 9] and isinstance(count.value, int)
    lamp = scene.toggle("Lamp", key="l")
    assert not lamp and scene.press("l") and lamp
    with pytest.raises(ValueError, match="already"):
        scene.toggle("Count")
    with pytest.raises(ValueError, match="between"):
        scene.slider("Far", 0, 1, value=2)


def test_on_change_may_leave_out_its_argument():
    scene, heard = Scene(), []
    for control in (scene.slider("size"), scene.toggle("lamp")):
        control.on_change(heard.append)
        control.on_change(lambda: heard.append("changed"))
        control.value = 1
        with pytest.raises(TypeError, match="expected a function"):
            control.on_change(3)
    assert heard == [1, "changed", True, "changed"]


def test_a_callback_may_name_a_type_that_only_a_type_checker_imports():
    scene, seen = Scene(), []

    @scene.on_frame
    def tick(frame: OnlyForTheChecker) -> None:  # noqa: F821
        seen.append(frame.dt)

    scene.advance(0.25)
    assert sum(seen) == pytest.approx(0.25)
