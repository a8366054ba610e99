"""Functions, blocks, instructions and locations: the only code that reads IR's text."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
