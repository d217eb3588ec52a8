"""Makes an app whose window is a stream."""

from engine.app.loop import App
from engine.app.options import Options
from engine.app.remote.stream import Stream
from engine.app.remote.window import RemoteWindow
from engine.project.config import Config


def open_remote(config: Config, options: Options) -> tuple[App, Stream]:
    window = RemoteWindow(options.size or config.size, options.title)
    app = App(config, options, window)
    app.layers.append(stream := Stream(window, app.viewport))
    return app, stream
