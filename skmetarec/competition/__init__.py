"""Pick the winners of a competition with two phases, and study the top-k rule."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
