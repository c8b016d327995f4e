"""The sweep's targets."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

DRAFT = "1.1.draft"
BOTH = ("pro_int", "pro_fp")
MX = "mxfp mxfp_conv mx_common mx_fp4e2m1 mx_fp6e2m3 mx_fp6e3m2 mx_fp8e4m3 mx_fp8e5m2 mx_int8"


@dataclass(frozen=True)
class Target:
    profiles: tuple[str, ...]
    extensions: tuple[str, ...]
    level: str
    version: str

    def __str__(self) -> str:
        lists = [("profiles", self.profiles), ("extensions", self.extensions)]
        given = "".join(f"{option}={','.join(names)} " for option, names in lists if names)
        return f"{given}level={self.level} specification_version={self.version}"


def offered(profiles: tuple[str, ...], version: str) -> tuple[str, ...]:
    """The extensions that a target of these profiles can have."""
    names = " int16 int4 doubleround inexactround" * ("pro_int" in profiles)
    names += (" bf16 fp8e4m3 fp8e5m2 fft" + f" {MX}" * (version == DRAFT)) * ("pro_fp" in profiles)
    names += (" variable controlflow dynamic" + " int64 shape" * (version == DRAFT)) * bool(profiles)
    return tuple(names.split())


WIDEST = Target(BOTH, offered(BOTH, DRAFT), "none", DRAFT)


def by_features() -> Iterator[Target]:
    """Each set of profiles with no extension, with all, with each alone and with each left out."""
    for profiles, version in product([(), BOTH[:1], BOTH[1:], BOTH], ["1.0", DRAFT]):
        every = offered(profiles, version)
        others = (tuple(other for other in every if other != name) for name in every)
        for extensions in dict.fromkeys([(), every, *((name,) for name in every), *others]):
            yield Target(profiles, extensions, "8k", version)


def by_limits() -> Iterator[Target]:
    for level, version in product(["8k", "none"], ["1.0", DRAFT]):
        every = offered(BOTH, version)
        for left_out in [("dynamic", "doubleround"), ("inexactround",)]:
            yield Target(BOTH, tuple(name for name in every if name not in left_out), level, version)
