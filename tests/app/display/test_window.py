import pytest
from desktop import edit, save


@pytest.mark.parametrize("acceleration", ["0", "opengl"])
def test_fullscreen_works_after_the_configs_size_has_changed(play, monkeypatch, acceleration):
    monkeypatch.setenv("SDL_FRAMEBUFFER_ACCELERATION", acceleration)
    save("config.toml", "[window]\nsize = [160, 90]\noverlay = false")
    save("green.py", "def build(scene):\n    scene.sky, scene.tone_map = 'lime', False")
    player = play("green.py", size=(160, 90))

    def becomes(size):
        player.until(lambda: player.app.window.size == size == tuple(player.app.viewport.picture.size))
        player.sees((0, 255, 0), at=(0.999, 0.01))

    def toggled(size):
        player.app.act("fullscreen")
        becomes(size)

    toggled((800, 600))
    toggled((160, 90))
    edit("config.toml", "160, 90", "200, 120")
    becomes((200, 120))
    toggled((800, 600))
    edit("config.toml", "200, 120", "240, 130")
    player.until(lambda: player.app.config.now.size == (240, 130))
    toggled((240, 130))
