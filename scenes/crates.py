"""A game: topple the stacks, then lead a beam of light through the mirrors.

Click to throw a ball or to turn a mirror. E picks up a crate and puts it down. Esc pauses.
"""

from collections.abc import Callable  # noqa: I001

import numpy as np

from engine import Box, Button, Camera, Capsule, Cone, Cylinder, Emissive, Frame, Glass, Hit, Material, Matte
from engine import Metal, Node, Plane, Scene, Sky, Sound, Sphere, Texture, procedural, run

COLORS = ["#e4572e", "#ffc43d", "#1b998b", "#2e6fd8", "#f4f1ea", "#b5446e"]
SKINS = ["#f2c9a5", "#d9a074", "#a66a43", "#6b4226"]

TIME = np.arange(88200) / 44100  # of each sample in two seconds
HISS = np.fft.irfft(np.fft.rfft(np.random.default_rng(0).normal(size=88200)) / (1 + (TIME[:44101] * 30) ** 2))
THUD = ((0.5 * np.sin(700 * TIME) + 1.2 * HISS) * np.exp(-28 * TIME))[:11025]
CHIME = sum(0.2 * np.sin(pitch * TIME) for pitch in (3288, 4142, 4926)) * np.exp(-3 * TIME)


def build(scene: Scene, title: str = "CRATES") -> None:
    """The first level. With a `title` it waits behind the menu."""
    scene.sky, scene.exposure = Sky(sun_elevation=33, sun_azimuth=250, sun_size=3, haze=1.2), 0.6
    game = Game(scene, title, throws=0)
    for x, z, color in [(-3.2, -1.5, COLORS[0]), (0, -3, COLORS[1]), (3.2, -1.5, COLORS[3])]:
        scene.add(Box((2.1, 0.8, 0.5)), Material(color, roughness=0.25), position=(x, 0.4, z))
        for across, row in [(-1, 0), (0, 0), (1, 0), (-0.5, 1), (0.5, 1), (0, 2)]:
            game.add_crate(x + 0.66 * across, 1.1 + 0.6 * row, z)

    @scene.on_frame
    def referee() -> None:
        left = sum(crate.position.y > 1 and crate.position.length < 7 for crate in game.crates)
        game.status.text = f"Crates to topple: {left}    Throws: {game.throws}"
        if not left:
            game.win("All down!", lambda: scene.open(mirrors, throws=game.throws))


def mirrors(scene: Scene, throws: int = 0) -> None:
    scene.sky, scene.exposure = Sky(sun_elevation=1, sun_azimuth=20, haze=2), 1.5
    game = Game(scene, "", throws, is_night=True)
    game.status.text = "Lead the beam to the crystal"
    scene.inset(Camera((-0.5, 3, -1.5), (-90, 0, 0), projection="orthographic", ortho_height=9), "top-right")
    steel, silver = Metal("#b9bdc6", roughness=0.35), Metal(0.95, roughness=0)
    for x, z, turn in [(-1, 0, 0), (-1, -4, 90), (3, -4, 0)]:
        mount = scene.add(position=(x, 1.55, z), rotation=(0, turn, 0), name="mount")
        scene.add(Box((1, 1.2, 0.05)), silver, parent=mount, name="mirror")
        scene.add(Box((1.14, 1.34, 0.04)), Material(COLORS[1]), parent=mount)
    posts = [(x, 0.6, z) for x, z in [(-4, 0), (-1, 0), (-1, -4), (3, -4), (3, 0)]]
    scene.add_many(Cone(0.3, 1.2, top_radius=0.02), steel, positions=posts)
    scene.add(Cylinder(0.13, 0.6), steel, position=(-4, 1.3, 0), rotation=(0, 0, 90))
    crystal = scene.add(Sphere(0.35), Glass("#bfffe9"), position=(3, 1.4, 0), name="crystal")
    scene.add(Box((0.7, 1, 0.7)), Matte(COLORS[5]), position=(1, 0.5, -4))
    game.add_crate(1, 1.3, -4)
    light = Emissive("#20ff90", 5)
    beam = scene.add_many(Cylinder(0.02, 1, 6), light, positions=np.zeros((6, 3)), solid=False)

    @scene.on_frame
    def shine() -> None:
        point, way = np.array([-3.69, 1.3, 0]), np.array([1.0, 0, 0])
        beam.scales[:] = 0
        for leg in range(len(beam)):
            if hit := scene.raycast(point, way, solid_only=True):
                beam.positions[leg], beam.scales[leg] = (point + hit.point) / 2, (1, hit.distance, 1)
                beam.rotations[leg] = (90, np.degrees(np.arctan2(way[0], way[2])), 0)
            if not hit or hit.node.name != "mirror":
                break
            way = way - 2 * (way @ hit.normal) * hit.normal
            point = hit.point + 0.001 * way
        if hit and hit.node is crystal:
            crystal.material = light
            game.win("It shines!", lambda: game.show_menu(f"You win in {game.throws} throws"))


class Game:
    """What the levels share: the arena, its crowd, the player's hands and the menu."""

    def __init__(self, scene: Scene, title: str, throws: int, is_night: bool = False) -> None:
        self.scene, self.throws, self.is_won, camera = scene, throws, False, scene.camera
        self.crates, self.buttons, self.wood = list[Node](), list[Button](), _wood()
        camera.mode, camera.position, camera.rotation = "walk", (1.2, 1.7, 4.6), (-1, 10, 0)
        self.status = scene.hud(size=26)
        self.banner = scene.hud(anchor="center", size=72, color="#ffd76a", offset=(0, -110))
        scene.hud("Click: throw, or turn a mirror     E: carry     Esc: pause", "bottom", size=16, bold=False)
        self.rubber = Material(COLORS[0], roughness=0.3)
        self.hand = scene.add(Sphere(0.04), self.rubber, position=(0.17, -0.19, -0.42), parent=camera)
        _build_arena(scene, is_night)
        self.murmur = _add_crowd(scene)
        scene.on_click(self.use)
        scene.on_key("e")(self.carry)
        scene.on_key("escape")(self.toggle_pause)
        self.show_menu(title)

    def add_crate(self, *position: float) -> None:
        crate = self.scene.add(Box(0.6), self.wood, position=position, mass=3, friction=0.4, name="crate")
        crate.on_collide(lambda hit: crate.sound(THUD, volume=min(hit.speed / 6, 1), reach=6))
        self.crates.append(crate)

    def use(self, hit: Hit | None) -> None:
        scene, eye, ahead = self.scene, self.scene.camera.position, self.scene.camera.forward
        if self.buttons:
            return
        if scene.player.carried:
            scene.player.throw(speed=8)
        elif hit and (mount := hit.node.parent) and mount.name == "mount":
            mount.rotation.y += 45
            mount.sound(THUD, rate=88200)
        else:
            ball = scene.add(Sphere(0.16), self.rubber, position=eye + 0.7 * ahead, mass=6)
            ball.velocity, self.throws = np.add(20 * ahead, (0, 1.5, 0)), self.throws + 1
            scene.after(6, ball.remove)

    def carry(self) -> None:
        player, camera = self.scene.player, self.scene.camera
        if self.buttons:
            return
        if player.carried:
            player.drop()
        elif hit := self.scene.raycast(camera.position, camera.forward, 3.5, only=self.crates):
            player.carry(hit.node)

    def win(self, text: str, then: Callable[[], None]) -> None:
        if not self.is_won:
            self.is_won, self.banner.text, self.murmur.volume = True, text, 1
            self.scene.sound(CHIME)
            self.scene.after(2.5, then)

    def toggle_pause(self) -> None:
        if not self.is_won:
            self.show_menu("" if self.buttons else "Paused")

    def show_menu(self, title: str) -> None:
        scene = self.scene
        scene.paused, self.banner.text = title == "Paused", title
        scene.mouse_captured = scene.player_controls = self.status.visible = self.hand.visible = not title
        choices = (
            {"Resume" if scene.paused else "Play": lambda: self.show_menu("")} if not self.is_won else {}
        )
        choices |= {"New game": lambda: scene.open(build, title="")} if scene.started else {}
        while self.buttons:
            self.buttons.pop().remove()
        for text, action in (choices | {"Quit": scene.quit}).items() if title else ():
            self.buttons.append(scene.button(text, action, size=30, key=None if self.buttons else "enter"))


def _wood() -> Material:
    y, x = np.mgrid[-1:1:256j, -1:1:256j]
    frame, planks = np.maximum(abs(x), abs(y)) > 0.76, abs((y + 0.76) % 0.38 - 0.19) < 0.175
    heights = np.select([frame, abs(x - y) < 0.17, planks], [1, 0.8, 0.45])
    grain = procedural.noise(256, 32, 0.6)[:, :16].repeat(16, axis=1)
    colors = procedural.ramp(0.65 * heights + 0.35 * grain, "#2a170a", "#9a6230", "#e8bb7d")
    return Material(texture=colors, normal_texture=procedural.normal_map(4 * heights), roughness=0.65)


def _build_arena(scene: Scene, is_night: bool) -> None:
    stone = (np.mgrid[:256, :256] % 128 > 2).all(axis=0) * (0.6 + 0.4 * procedural.noise(256, 4, 0.7))
    slabs = Texture(procedural.ramp(stone, "#5d5245", "#d8c7a8"), scale=50)
    scene.add(Plane(120), Material(texture=slabs, roughness=0.4))
    plaster, along = Matte("#efe2cb"), np.linspace(-8, 8, 33)
    wire, steps = np.c_[along, 4.4 + along**2 / 64, 0 * along - 8], np.arange(5)[:, None] * (0, 0.55, -1)
    for side in [scene.add(rotation=(0, turn, 0)) for turn in (0, 90, 180, 270)]:
        scene.add(Box((16.3, 1.6, 0.3)), Matte("#1f5f66"), position=(0, 0.8, -8), parent=side)
        scene.add_many(Box((26, 1.2, 1)), plaster, positions=np.add(steps, (0, 0.6, -8.65)), parent=side)
        scene.add(Cylinder(0.07, 5.6), plaster, position=(8, 2.8, -8), parent=side)
        shape, finish = (Sphere(0.07), Emissive(strength=20)) if is_night else (Cone(0.2, 0.45, 4), Matte())
        garland = scene.add_many(shape, finish, positions=wire, colors=np.resize(COLORS, 33), parent=side)
        garland.scales[:] = 1 if is_night else (1, -1, 0.05)


def _add_crowd(scene: Scene) -> Sound:
    """Returns its murmur. The louder that is, the higher it jumps."""
    random, (row, x) = np.random.default_rng(3), np.mgrid[:5, -7.6:7.7:0.8].reshape(2, -1)
    seats = np.c_[x + random.uniform(-0.2, 0.2, len(x)), 1.75 + 0.55 * row, -8.65 - row]
    seats = np.vstack([seats, seats[:, ::-1], seats[:, ::-1] * (-1, 1, 1)])
    phases, across = random.uniform(0, 7, (len(seats), 1)), np.repeat(np.eye(3)[[0, 2, 2]], len(x), axis=0)
    shirts, skins = random.choice(COLORS, len(seats)), random.choice(SKINS, len(seats))
    parts = [(Capsule(0.2, 1.1, 12), shirts, 0.0, 0.0), (Sphere(0.15), skins, 0.0, 0.68)]
    parts += [(Capsule(0.055, 0.6, 8), skins, side, 0.1) for side in (-0.25, 0.25)]
    limbs = [scene.add_many(shape, Matte(), positions=seats, colors=c, solid=False) for shape, c, *_ in parts]
    murmur = scene.sound(1.5 * HISS, loop=True, volume=0.15)

    @scene.on_frame
    def sway(frame: Frame) -> None:
        hop = 0.4 * murmur.volume * abs(np.sin(5 * frame.time + phases))
        wave = np.maximum(np.sin(0.4 * seats @ [[1], [0], [1]] - 2 * frame.time) ** 5, murmur.volume > 0.5)
        for limb, (*_, side, up) in zip(limbs, parts, strict=True):
            limb.positions = seats + side * across + (hop + up + wave * (0.7 if side else 0.2)) * (0, 1, 0)

    return murmur


if __name__ == "__main__":
    run(build, game=True, title="Crates")
