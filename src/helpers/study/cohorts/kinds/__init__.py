"""One module for each `kind:` of a manifest. Its `KIND` has the columns, the checks and what each analysis needs."""

import importlib
import pkgutil

from helpers.study.cohorts.kind import Kind


def kind_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def kind_named(name: str) -> Kind:
    """Only this kind's module is imported, so a study of tables never loads a slide reader."""
    return importlib.import_module(f"{__name__}.{name}").KIND
