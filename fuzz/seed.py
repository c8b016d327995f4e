"""Makes the fuzz targets' first inputs and PTX's dictionary, from files of bytecode."""

import argparse
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

DECODER = Path(__file__).parents[1] / "simulator/src"
GPUS = ("sm_80", "sm_90", "sm_120")
INSTRUCTION = re.compile(r"^\s*(?:@\S+\s+)?([a-z][\w.:]*)\s[^;]*;", re.MULTILINE)
# libFuzzer gets much further with short inputs.
WHOLE_PTX_BYTES = 6000


def ptx_seeds(ptx: str) -> Iterator[tuple[str, str]]:
    """For each opcode, the kernel with its declarations and that one instruction."""
    declarations = re.search(r"\.entry [^{]*\{(\s*\.[^;]*;)*", ptx)
    if not declarations:
        return
    start = re.sub(r"//.*", "", ptx[: declarations.end()])
    for instruction in INSTRUCTION.finditer(ptx, declarations.end()):
        yield instruction[1], f"{start}\n{instruction[0].strip()}\n}}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="receives bytecode/, ptx/ and ptx.dict")
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    for target in "bytecode", "ptx":
        (options.folder / target).mkdir(parents=True, exist_ok=True)
    seeds: dict[str, str] = {}
    for position, file in enumerate(options.files):
        shutil.copy(file, options.folder / "bytecode")
        command = ["tilec", file, "--emit=ptx", "--lineinfo", f"--gpu-name={GPUS[position % len(GPUS)]}"]
        ptx = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        for name, seed in [*ptx_seeds(ptx), (file.stem, ptx)]:
            if 0 < len(seed) < len(seeds.get(name, " " * WHOLE_PTX_BYTES)):
                seeds[name] = seed
    for name, seed in seeds.items():
        (options.folder / "ptx" / f"{name}.ptx").write_text(seed)
    words = {word for source in DECODER.rglob("*.rs") for word in re.findall(r'"([\w.%:]+)"', source.read_text())}
    (options.folder / "ptx.dict").write_text("".join(f'"{word}"\n".{word}"\n' for word in sorted(words)))


if __name__ == "__main__":
    main()
