from . import files, hooks, library, network, values

__all__ = ["files", "hooks", "library", "network", "values"]
