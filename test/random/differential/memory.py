"""Global memory for the interpreter. It finds accesses that conflict with no token between them."""

from dataclasses import dataclass, field, replace

import numpy as np

from .elements import Array, require
from .ir import ONE_BLOCK, Buffer, Shape

# A pointer is its buffer's identity, then this many bits that hold a signed offset in bytes.
OFFSET_BITS = 40
MAX_ELEMENTS = 1 << 19
# No `assume` says more of a pointer.
ALIGNMENT = 128


def initial_elements(buffer: Buffer, count: int) -> Array:
    random = np.random.default_rng(buffer.identity).bit_generator.random_raw(count)
    if buffer.choices is None:
        return buffer.number.fit(random)
    return buffer.number.fit(np.array(buffer.choices))[random % len(buffer.choices)]


@dataclass(frozen=True)
class Access:
    token: int
    places: Array
    writes: bool


@dataclass(frozen=True)
class Contents:
    buffer: Buffer
    # They end at the last one that is used, so that the simulator reports any access past it.
    elements: Array
    accesses: tuple[Access, ...] = ()


@dataclass
class Memory:
    """What one block sees. A token is the set of the accesses that it waits for, as the bits of an integer."""

    contents: dict[int, Contents] = field(default_factory=dict)
    access_count: int = 0
    printed: tuple[str, ...] = ()
    grid: Shape = ONE_BLOCK
    block: Shape = (0, 0, 0)

    def copy(self) -> "Memory":
        return replace(self, contents=dict(self.contents))

    def address(self, buffer: Buffer) -> Array:
        if buffer.identity not in self.contents:
            self.contents[buffer.identity] = Contents(buffer, initial_elements(buffer, 1))
        return np.array(buffer.identity << OFFSET_BITS)

    def access(self, pointers: Array, token: int, writes: bool) -> tuple[Array, Array, int]:
        """Gives the buffer's elements, the places in it, and the token of the access."""
        if pointers.size == 0:
            return np.zeros(0, np.int64), pointers, token
        identity = int(pointers[0]) >> OFFSET_BITS
        require(identity in self.contents, "out of bounds")
        old = self.contents[identity]
        places = (pointers - (identity << OFFSET_BITS)) // old.buffer.number.bytes
        require((places >= 0) & (places < MAX_ELEMENTS), "out of bounds")
        for earlier in old.accesses:
            if (writes or earlier.writes) and not token & earlier.token:
                require(not np.isin(places, earlier.places).any(), "race")
        elements = old.elements.copy() if writes else old.elements
        if places.max() >= len(elements):
            elements = np.concatenate([elements, initial_elements(old.buffer, places.max() + 1)[len(elements) :]])
        access = Access(1 << self.access_count, places, writes)
        self.access_count += 1
        self.contents[identity] = replace(old, elements=elements, accesses=(*old.accesses, access))
        return elements, places, token | access.token

    def load(self, pointers: Array, mask: Array, padding: Array, token: int) -> tuple[Array, int]:
        elements, places, token = self.access(pointers[mask], token, writes=False)
        result = np.array(np.broadcast_to(padding, pointers.shape))
        result[mask] = elements[places]
        return result, token

    def store(self, pointers: Array, mask: Array, values: Array, token: int) -> int:
        elements, places, token = self.access(pointers[mask], token, writes=True)
        require(are_distinct(places), "two stores to one element")
        elements[places] = values[mask]
        return token


def side_by_side(buffer: Buffer, blocks: list[Memory]) -> tuple[Array, Array, int]:
    """The whole buffer before and after, and its pitch. Blocks share one that none writes, at a pitch of 0."""
    parts = [block.contents.get(buffer.identity) or Contents(buffer, initial_elements(buffer, 1)) for block in blocks]
    longest = max(len(part.elements) for part in parts)
    if not any(access.writes for part in parts for access in part.accesses):
        return (same := initial_elements(buffer, longest)), same, 0
    pitch = -(-longest // ALIGNMENT) * ALIGNMENT
    length = pitch * (len(parts) - 1) + len(parts[-1].elements)
    initial = np.resize(initial_elements(buffer, pitch), length)
    final = initial.copy()
    for position, part in enumerate(parts):
        final[position * pitch :][: len(part.elements)] = part.elements
    return initial, final, pitch


def are_distinct(places: Array) -> bool:
    return len(np.unique(places)) == len(places)
