"""An unmodified `ct.launch` and cuTile's autotuner on a GPU. Run it with `python -m tilec`."""

from __future__ import annotations

import array
import sys

import cuda.tile as ct

from driver import Gpu

LENGTH = 5000


@ct.kernel
def twice(source: ct.Array, result: ct.Array, tile: ct.Constant[int]) -> None:
    ct.store(result, (ct.bid(0),), 2 * ct.load(source, (ct.bid(0),), (tile,)))


class Vector:
    def __init__(self, gpu: Gpu, values: list[int]) -> None:
        self.address = gpu.upload(array.array("f", values).tobytes())
        self.__cuda_array_interface__ = {"shape": (len(values),), "typestr": "<f4", "data": (self.address, False)}


def main() -> int:
    gpu = Gpu()
    source = Vector(gpu, list(range(LENGTH)))

    def check(title: str, tile: int) -> bool:
        result = Vector(gpu, [-1] * LENGTH)
        ct.launch(0, (ct.cdiv(LENGTH, tile),), twice, (source, result, tile))
        gpu.call("cuCtxSynchronize")
        is_right = list(array.array("f", gpu.download_and_free(result.address, 4 * LENGTH))) == [
            2 * value for value in range(LENGTH)
        ]
        print(f"{title}:", "ok" if is_right else "WRONG", flush=True)
        return is_right

    def tune(title: str, timeout: float | None) -> bool:
        scratch = Vector(gpu, [0] * LENGTH)
        tuned = ct.tune.exhaustive_search(
            [32, 4096],
            0,
            lambda tile: (ct.cdiv(LENGTH, tile),),
            twice,
            lambda tile: (source, scratch, tile),
            quiet=True,
            single_run_timeout_sec=timeout,
        )
        for tile, _, reason in tuned.failures:
            print(f"{title}: ERROR for a tile of {tile}: {reason}")
        return not tuned.failures and check(title, tuned.best.config)

    return int(not all([check("ct.launch", 1024), tune("autotuner", None), tune("autotuner's worker process", 60)]))


if __name__ == "__main__":
    sys.exit(main())
