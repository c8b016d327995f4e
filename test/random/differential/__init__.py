"""Random Tile IR kernels, and a NumPy interpreter that says what each must compute.

The generator runs each op as it writes it. If the result is undefined, or may depend on the order of a sum, it
takes the statement back and tries another. So every kernel has one right answer, and comparisons are exact.
"""
