"""The folder of a notebook that runs on its own. Nothing there is deleted, and a cell never overwrites an edit."""

from pathlib import Path

from IPython import get_ipython

from helpers.files import file_state, files_under
from helpers.study.output import STAMP_FILE, is_unchanged, keep, read_stamp, write_stamp


class Scratch:
    """Call `before_cell` and `after_cell` around each cell. What a cell writes counts as pathbook's."""

    def __init__(self, out: Path, folder: Path) -> None:
        self.out, self.folder = out, folder
        stamp = read_stamp(folder)
        if stamp is None and folder.exists():
            print(f"Moved {folder} to {keep(out, folder)}, because pathbook has no record of writing it.")
        self.checksums = stamp.files if stamp else {}
        folder.mkdir(parents=True, exist_ok=True)
        self.states: dict[Path, tuple[int, ...]] = {}
        self.before_cell()

    def before_cell(self, *_: object) -> None:
        for file in self._touched():
            name = file.relative_to(self.folder).as_posix()
            if name in self.checksums and not is_unchanged(file, self.checksums[name]):
                del self.checksums[name]
                print(
                    f"You edited {file}, which a cell may write again. A copy is in {keep(self.out, file, copy=True)}."
                )

    def after_cell(self, *_: object) -> None:
        if written := self._touched():
            self.checksums = write_stamp(self.folder, written, known=self.checksums).files

    def _touched(self) -> list[Path]:
        """Return the files that are new or have changed since the last look."""
        before = self.states
        self.states = {file: file_state(file) for file in files_under(self.folder) if file.name != STAMP_FILE}
        return [file for file, state in self.states.items() if before.get(file) != state]


def guard_edits(out: Path, folder: Path) -> None:
    """Watch a scratch folder around each later cell of this kernel."""
    scratch, shell = Scratch(out, folder), get_ipython()
    if shell is None:
        return
    for event, callback in {"pre_run_cell": scratch.before_cell, "post_run_cell": scratch.after_cell}.items():
        for earlier in list(shell.events.callbacks[event]):
            if isinstance(getattr(earlier, "__self__", None), Scratch):  # from the last time that this cell ran
                shell.events.unregister(event, earlier)
        shell.events.register(event, callback)
