//! The reader, on small files that are put together here.

use tilec_dialect::{
    Position, context,
    cuda_tile::{Number, ops},
    ir::prelude::*,
    read, root,
};

const RETURN: [u8; 3] = [92, 0, 0];
/// `constant` of type 3 from constant 0.
const CONSTANT: [u8; 3] = [16, 3, 0];

/// One entry `k(tile<i32>)`, with room for a test's own type 3, constant 0 and ops.
#[derive(Clone)]
struct File {
    version: [u8; 4],
    strings: Vec<Vec<u8>>,
    types: Vec<Vec<u8>>,
    constant: Vec<u8>,
    /// The entry's name, type and flags.
    entry: Vec<u8>,
    ops: Vec<u8>,
    /// Every op is located at the last of these.
    debug: Vec<Vec<u8>>,
}

fn file(change: impl FnOnce(&mut File)) -> Vec<u8> {
    let mut file = File {
        version: [13, 3, 0, 0],
        strings: vec![b"k".to_vec(), b"k.py".to_vec()],
        types: vec![vec![3], vec![13, 0, 0], vec![16, 1, 1, 0], tile(0, 4)],
        constant: vec![7, 0, 0, 0],
        entry: vec![0, 2, 2],
        ops: CONSTANT.to_vec(),
        // A file, a compile unit, a subprogram, and line 9, column 5 in it.
        debug: vec![vec![2, 1, 1], vec![1, 1], vec![5, 1, 8, 0, 0, 2, 8], vec![4, 3, 1, 9, 5]],
    };
    change(&mut file);
    file.bytes()
}

fn tile(element: u8, extent: u64) -> Vec<u8> {
    [&[13, element, 1], &extent.to_le_bytes()[..]].concat()
}

fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&varint(bytes.len()), bytes].concat()
}

fn padded(mut bytes: Vec<u8>, alignment: usize) -> Vec<u8> {
    bytes.resize(bytes.len().next_multiple_of(alignment), 0xcb);
    bytes
}

fn table(entries: &[Vec<u8>], width: usize) -> Vec<u8> {
    let starts = (0..entries.len()).flat_map(|index| entries[..index].concat().len().to_le_bytes()[..width].to_vec());
    [padded(varint(entries.len()), width), starts.collect(), entries.concat()].concat()
}

impl File {
    fn bytes(&self) -> Vec<u8> {
        let code = sized(&[&self.ops[..], &RETURN].concat());
        let places = 2 + self.ops.len() / 2;
        let list = [padded(vec![1], 4), vec![0; 4], varint(places)].concat();
        let sections = [
            (1, table(&self.strings, 4)),
            (2, padded([&[1], &self.entry[..], &[1], &code].concat(), 16)),
            (3, [padded(list, 8), self.debug.len().to_le_bytes().repeat(places), table(&self.debug, 4)].concat()),
            (4, table(&[sized(&self.constant)], 8)),
            (5, table(&self.types, 4)),
        ];
        let sections = sections.iter().flat_map(|(id, contents)| [vec![*id], sized(contents)].concat());
        b"\x7fTileIR\0".iter().chain(&self.version).copied().chain(sections).chain([0]).collect()
    }
}

fn constant_of(tag: &[u8], extent: u64, data: &[u8]) -> Vec<u64> {
    let bytes = file(|file| {
        file.version[1] = 4;
        file.types[3] = tile(4, extent);
        file.types.push(tag.to_vec());
        file.constant = data.to_vec();
    });
    let context = context();
    let module = read(&context, &bytes, "k.tilebc").unwrap();
    root(&module).descendants().into_iter().find_map(ops::Constant::of).unwrap().value().elements()
}

#[test]
fn an_op_has_its_type_value_and_position() {
    let context = context();
    let module = read(&context, &file(|_| ()), "k.tilebc").unwrap();
    let constant = root(&module).descendants().into_iter().find_map(ops::Constant::of).unwrap();
    assert_eq!(Number::of(constant.value().tile().element()), Some(Number::I32));
    assert_eq!(constant.value().splat(), Some(7));
    assert_eq!(Position::of(constant.location()), Some(Position { file: "k.py".into(), line: 9, column: 5 }));
}

#[test]
fn booleans_are_packed_unless_one_byte_stands_for_all() {
    assert_eq!(constant_of(&[0], 4, &[0b0001]), [1, 0, 0, 0]);
    assert_eq!(constant_of(&[0], 4, &[0xff]), [1; 4]);
    assert_eq!(constant_of(&[0], 16, &[1]), [1; 16]);
    assert_eq!(constant_of(&[0], 16, &[0, 0x80]), [[0; 15].as_slice(), &[1]].concat());
}

#[test]
fn odd_floats_keep_their_bits() {
    assert_eq!(constant_of(&[8], 2, &[0, 0xfc, 1]), [1f32.to_bits().into(); 2], "tf32 takes three bytes");
    assert_eq!(constant_of(&[19], 2, &[1, 0xf]), [1, 0xf], "f4E2M1FN takes a byte");
    assert_eq!(constant_of(&[0x82, 1], 2, &[0x78, 0xff]), [0x78, 0xff], "fnv8E5M3FNU has a tag of two bytes");
}

#[test]
fn each_fault_is_named() {
    let nested_loops = [65, 0, 0, 1, 1, 0, 1].repeat(300);
    let faults = [
        (b"\x7fELF\x02\x01\x01\0".to_vec(), "at byte 0: this is neither Tile IR bytecode nor text"),
        (file(|file| file.version[1] = 6), "at byte 8: the bytecode is version 13.6; tilec reads 13.1 to 13.5"),
        (file(|file| file.version[2] = 1), "uses preview features"),
        ([&file(|_| ())[..12], &[9]].concat(), "no section starts with 0x09"),
        ([&file(|_| ())[..12], &[0x81, 0, 3]].concat(), "the alignment 3 is not a power of two"),
        ([&file(|_| ())[..12], &[1, 0, 1, 0]].concat(), "there are two sections of Strings"),
        ([&file(|_| ())[..12], &[1], &[0xff; 10]].concat(), "a number does not fit in 64 bits"),
        ([file(|_| ()), vec![0]].concat(), "there are bytes left after the last section"),
        (file(|file| file.strings[0] = vec![0xff]), "a string is not UTF-8"),
        (file(|file| file.entry[0] = 9), "there is no string 9"),
        (file(|file| file.entry[1] = 0), "\"k\" has no function type"),
        (file(|file| file.entry[2] = 0), "\"k\" is a device function"),
        (file(|file| file.types[3] = vec![99]), "no type has the tag 99"),
        (file(|file| file.types[3] = tile(3, 4)), "a type contains itself"),
        (file(|file| file.types[3] = tile(2, 4)), "a type contains a function"),
        (file(|file| file.types[3] = tile(0, 1 << 40)), "a tile holds at most 16777216 elements"),
        (file(|file| file.types[3] = vec![0x82, 1]), "fnv8E5M3FNU needs Tile IR 13.4, but the file is 13.3"),
        (file(|file| file.types[3] = [vec![13, 0], varint(1 << 60)].concat()), "the bytecode ends early"),
        (file(|file| file.constant = vec![0; 8]), "8 bytes do not make a constant !cuda_tile.tile<4xi32>"),
        (file(|file| file.ops = vec![16, 9, 0]), "there is no type 9"),
        (file(|file| file.ops = vec![16, 3, 9]), "there is no constant 9"),
        (file(|file| file.ops = vec![30]), "no op has the opcode 30"),
        (file(|file| file.ops = vec![22]), "cuda_tile.entry cannot stand inside a function"),
        (file(|file| file.ops = vec![121]), "cuda_tile.fpowi needs Tile IR 13.4"),
        (file(|file| file.ops = vec![1, 1, 1]), "value 1 is not defined here"),
        (file(|file| file.ops = vec![2, 1, 4]), "the flags 0x4 are unknown"),
        (file(|file| file.ops = vec![3, 1, 9]), "an enum has no case 9"),
        (file(|file| file.ops = vec![6, 1, 77]), "no attribute has the tag 77"),
        (file(|file| file.ops = [vec![6, 1], [6, 1].repeat(20)].concat()), "attributes are nested more than 16 deep"),
        (file(|file| file.ops = vec![38, 0]), "cuda_tile.extract has 1 results, not 0"),
        (file(|file| file.ops = vec![38, 1, 1, 0, 0]), "cuda_tile.extract has too few operands"),
        (file(|file| file.ops = vec![65, 0, 0, 2]), "cuda_tile.loop has 1 regions"),
        (file(|file| file.ops = vec![65, 0, 0, 1, 2]), "a region has one block, not 2"),
        (file(|file| file.ops = nested_loops), "regions are nested more than 256 deep"),
        (file(|file| file.debug[3] = vec![6, 4, 4]), "debug information contains itself"),
        (file(|file| file.debug[3] = vec![4, 1, 1, 9, 5]), "a debug entry refers to one of the wrong kind"),
        (file(|file| file.debug.truncate(3)), "an op's location is not one"),
        (file(|file| file.ops = vec![91, 3, 0]), "k.py:9:5: 'cuda_tile.reshape' op cannot make 4 elements from 1"),
    ];
    let context = context();
    for (bytes, expected) in faults {
        let error = read(&context, &bytes, "k.tilebc").expect_err(expected).to_string();
        assert!(error.contains(expected), "{error:?} does not say {expected:?}");
    }
}

#[test]
fn every_truncation_is_an_error() {
    let (context, bytes) = (context(), file(|_| ()));
    for length in 1..bytes.len() {
        let error = read(&context, &bytes[..length], "k.tilebc").unwrap_err().to_string();
        assert!(error.starts_with("k.tilebc: at byte ") && error.contains("truncated"), "{error}");
    }
}

#[test]
fn any_changed_byte_gives_a_module_or_one_line() {
    let (context, bytes) = (context(), file(|_| ()));
    for (position, byte) in (0..bytes.len()).flat_map(|position| (0..=u8::MAX).map(move |byte| (position, byte))) {
        let mut damaged = bytes.clone();
        damaged[position] = byte;
        if let Err(error) = read(&context, &damaged, "k.tilebc") {
            assert!(!error.message().contains('\n') && !error.message().contains("a bug"), "{error}");
        }
    }
}
