"""Put the notebooks, the book's pages and the default study into a wheel, but not into an editable install."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ShipStudy(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        for folder in ("notebooks", "book", "data"):
            for file in Path(self.root, folder).rglob("*"):
                name = file.relative_to(self.root)
                if file.is_file() and not any(part == "_build" or part.startswith(".") for part in name.parts):
                    build_data["force_include"][str(file)] = f"helpers/_shipped/{name.as_posix()}"
