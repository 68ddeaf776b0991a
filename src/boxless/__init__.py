"""Scene graphs and object locations from labels that have no boxes. See docs/python-api.md."""

import lazy_loader

# __init__.pyi lists the names. Each is imported on first use, since some bring torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
