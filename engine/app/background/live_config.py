"""The config as it was last saved."""

import dataclasses

from engine.app.background.watching import WatchedFiles
from engine.core.errors import RaywalkError
from engine.project.config import PACKAGED, Config, load_config


class LiveConfig:
    """After a save with a mistake, `now` is the last good one and `problem` says what is wrong."""

    def __init__(self, config: Config) -> None:
        self.now = config
        self.problem: str | None = None
        self._files = WatchedFiles([PACKAGED, config.file])

    def reload_if_saved(self) -> Config | None:
        """Returns the config that it has replaced."""
        if not self._files.changed():
            return None
        before = self.now
        try:
            config = load_config(before.file if before.file.exists() else PACKAGED)
        except RaywalkError as error:
            self.problem = str(error)
            return None
        self.now, self.problem = dataclasses.replace(config, file=before.file), None
        return before
