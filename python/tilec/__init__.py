"""Makes cuTile Python compile with tilec, and run its kernels on a GPU, on the CPU or in a strict simulator."""

from tilec._errors import KernelError
from tilec._install import install

__all__ = ["KernelError", "install"]
