"""What a notebook calls: its link to the study, and its slides and volumes."""

import lazy_loader

# __init__.pyi lists the names that notebooks may import from here. Each is loaded when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
