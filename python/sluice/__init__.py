"""Compiles a model to a C library, or calls it on NumPy arrays. docs/python.md is the manual."""

from typing import TYPE_CHECKING

from sluice._build import Built, Options, Report, compile
from sluice._errors import Error

__all__ = ["Built", "Error", "Model", "Options", "Report", "Tensor", "compile", "load"]

if TYPE_CHECKING:
    from sluice._model import Model, Tensor, load
else:

    def __getattr__(name: str) -> object:
        """Imports NumPy only once it is needed, as the `sluice` command starts here too."""
        if name not in __all__:
            raise AttributeError(f"module 'sluice' has no attribute '{name}'")
        from sluice import _model

        return getattr(_model, name)

    def __dir__() -> list[str]:
        return __all__
