"""The production kernels of the `tilegym` package, by their names in bench/corpus.tsv and with its hints."""

import json
import sys

from cuda.tile import compilation

from export_corpus import TABLE, import_kernel_module, read_table, stand_in_for_torch


def kernel(name):
    row = read_table(TABLE)[name]
    stand_in_for_torch()
    try:
        module = import_kernel_module(row["module"])
    finally:
        # Other tests in this process must not take the stand-in for torch.
        for key in [key for key in sys.modules if key.partition(".")[0] == "torch"]:
            del sys.modules[key]
    function, _ = compilation.demangle_kernel_name(row["symbol"])
    return getattr(module, function).replace_hints(**json.loads(row["hints"]))
