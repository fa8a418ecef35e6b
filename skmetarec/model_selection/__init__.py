"""Compare strategies, measure a matrix, and search a new dataset with it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
