"""Saves one build's edits, keeps a draft of them meanwhile, and brings back an earlier draft."""

import logging
from pathlib import Path

from engine.app.loading.open_scene import OpenScene
from engine.app.tuning import drafts, saved_plugin
from engine.app.tuning.statements import Reader
from engine.core.errors import RaywalkError

log = logging.getLogger("raywalk")


class TunedScene:
    """`draft` is the file that holds the unsaved edits, while there are any."""

    def __init__(self, opened: OpenScene) -> None:
        assert opened.built is not None
        self.opened, self.built, self.entry = opened, opened.built, opened.entry
        self.draft: Path | None = None
        self._drafted = 0
        is_built_by_file = not self.entry.is_plugin or bool(self.entry.function and self.built.function)
        self._origin = saved_plugin.Origin.of(self.entry, is_built_by_file)
        self._last_save: tuple[Path, str] | None = None
        file = self.entry.file
        # If it has changed, another text has built the scene.
        if (
            self.entry.is_plugin
            and opened.files.is_unchanged(file)
            and (text := saved_plugin.read_sealed(file))
        ):
            self._origin, self._last_save = saved_plugin.inherit(self.built, file, text), (file, text)

    def save(self) -> Path:
        """Rewrites only the file that holds these same edits. Any other, however it was made, stays."""
        last = self._last_save
        if last and saved_plugin.read_sealed(last[0]) != last[1]:
            last = None
        folder = (last[0] if last else next(self._origin.free_files())).parent
        text, left_out = saved_plugin.compose(self.built, self._origin, folder)
        try:
            if last:
                saved_plugin.write_over(file := last[0], text)
                self.opened.files.accept(file)  # the scene already is what the file says
            else:
                file = saved_plugin.write_new(self._origin.free_files(), text)
        except OSError as error:
            self.keep_draft(anyway=True)
            kept = f". The edits are kept in {self.draft}" * bool(self.draft)
            raise RaywalkError(f"{folder}: cannot save there: {error.strerror}{kept}") from None
        if left_out:
            log.warning(
                "Edits of objects that a callback made are not saved, as no line can find them: %d", left_out
            )
        self._last_save = (file, text)
        self.built.edits.mark_saved()
        self.keep_draft(anyway=True)
        return file

    def keep_draft(self, anyway: bool = False) -> bool:
        """Returns whether nothing would be lost now."""
        edits = self.built.edits
        if edits.version == self._drafted and not anyway:
            return True
        self._drafted = edits.version
        try:
            if not edits.is_saved:
                draft = self.draft or drafts.new_draft(self.entry)
                saved_plugin.write_over(draft, saved_plugin.compose(self.built, self._origin, None)[0])
                self.draft = draft
            elif self.draft:
                self.draft.unlink(missing_ok=True)
                self.draft = None
        except OSError as error:
            log.warning("Unsaved edits cannot be kept in %s: %s", error.filename, error.strerror)
            return False
        return True

    def earlier_draft(self) -> Path | None:
        others = (file for file in reversed(drafts.drafts_of(self.entry)) if file != self.draft)
        return next(filter(saved_plugin.read_sealed, others), None)

    def restore(self) -> bool:
        """Returns whether there was a draft. It is deleted only once all of it is in the new one."""
        if (file := self.earlier_draft()) is None or (text := saved_plugin.read_sealed(file)) is None:
            return False
        failed = Reader(self.built).replay(saved_plugin.statements_of(text)[1:])
        if failed:
            log.warning("%d edits no longer fit this scene. They are still in %s", failed, file)
        elif self.keep_draft():
            file.unlink(missing_ok=True)
        return True
