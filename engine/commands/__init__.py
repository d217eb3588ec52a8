"""One module for each command, with a `run(args)`."""

COMMANDS = {
    "render": "render a picture, frames or a video to a file, with no window",
    "bench": "time the real frame loop along a fixed camera path",
    "info": "list the devices, or describe a scene",
    "new": "write a starter plugin and register it in ./config.toml",
    "pack": "make a folder that runs a game with no Python",
}
