"""Linkages, metrics and the tie key.

The formulas here take NumPy arrays or scalars alike, and Numba compiles these same functions for
the kernels. They keep to what both understand, and never import Numba.
"""
