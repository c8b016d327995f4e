//! Loads, stores, atomics, asynchronous copies and address conversion.

use super::decoder::{Decoder, Problem};
use crate::{
    address::Space,
    number::{Format, Mode, Type},
    program::{Access, Action, Ordering, Proxy, Update},
};

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    match decoder.name {
        "ld" | "ldu" => {
            let (element, count) = shape(decoder)?;
            decoder.results(element, count)?;
            let non_coherent = decoder.flag("nc");
            let unused_bytes = !decoder.used_bytes & u32::MAX >> (32 - element.bytes() * count);
            let access = Access { non_coherent, unused_bytes, ..access(decoder, element, count, Ordering::Weak)? };
            cache_hints(decoder).map(|()| Action::Load(access))
        }
        "st" => {
            let (element, count) = shape(decoder)?;
            let access = access(decoder, element, count, Ordering::Weak)?;
            decoder.sources(element, count)?;
            cache_hints(decoder).map(|()| Action::Store(access))
        }
        "atom" | "red" => atomic(decoder),
        // With one GPU, a multimem address names one place.
        "multimem" => {
            decoder.name = decoder.require(&["ld_reduce", "st", "red"])?;
            if decoder.name == "ld_reduce" {
                decoder.require(&["add", "min", "max", "and", "or", "xor"])?;
                decoder.one_of(&["acc::f32", "acc::f16"]);
                decoder.name = "ld";
            }
            decode(decoder)
        }
        "cp" => copy_async(decoder),
        "membar" => decoder.require(&["cta", "gl", "sys"]).map(|_| Action::Fence),
        "fence" if decoder.modifiers.contains(&"proxy") => proxy_fence(decoder),
        "fence" => {
            decoder.flag("mbarrier_init");
            decoder.one_of(&["sc", "acq_rel", "acquire", "release"]);
            decoder.require(&SCOPES).map(|_| Action::Fence)
        }
        "cvta" => {
            let to_space = decoder.flag("to");
            let window = space(decoder).unwrap_or(Space::Constant).window();
            let (word, change) = (decoder.next_type()?, if to_space { window.wrapping_neg() } else { window });
            decoder.compute(word, [word], move |[address]| address.wrapping_add(change))
        }
        "isspacep" => {
            let space = space(decoder).unwrap_or(Space::Constant);
            decoder.compute(Type::PREDICATE, [Type::U64], move |[a]| (Space::Generic.resolve(a).0 == space).into())
        }
        "prefetch" | "prefetchu" => {
            let space = space(decoder);
            decoder.modifier(|word| (matches!(word, "L1" | "tensormap") || word.starts_with("L2")).then_some(()));
            decoder.address(space).map(|_| Action::Nothing)
        }
        // No cache is simulated, so a policy is never read.
        "createpolicy" => {
            decoder.result(Type::U64)?;
            (decoder.written, decoder.modifiers) = Default::default();
            Ok(Action::Nothing)
        }
        _ => Err(Problem::OtherFamily),
    }
}

pub const SCOPES: [&str; 4] = ["cta", "cluster", "gpu", "sys"];

fn proxy_fence(decoder: &mut Decoder) -> Result<Action, Problem> {
    decoder.flag("proxy");
    // No memory has two addresses here.
    if decoder.require(&["alias", "async"])? == "alias" {
        return Ok(Action::Nothing);
    }
    Ok(Action::ProxyFence(match decoder.one_of(&["global", "shared::cta", "shared::cluster"]) {
        Some("global") => &[Proxy::AsyncGlobal],
        Some(_) => &[Proxy::AsyncShared],
        None => &[Proxy::AsyncShared, Proxy::AsyncGlobal],
    }))
}

/// `None` for `.param`.
pub fn space(decoder: &mut Decoder) -> Option<Space> {
    let named = decoder.modifier(|word| match word {
        "global" => Some(Some(Space::Global)),
        "shared" | "shared::cta" => Some(Some(Space::Shared)),
        "local" => Some(Some(Space::Local)),
        "const" => Some(Some(Space::Constant)),
        "param" | "param::entry" | "param::func" => Some(None),
        _ => None,
    });
    named.unwrap_or(Some(Space::Generic))
}

fn shape(decoder: &mut Decoder) -> Result<(Type, usize), Problem> {
    let count = decoder.one_of(&["v2", "v4", "v8"]).and_then(|word| word[1..].parse().ok()).unwrap_or(1);
    let element = decoder.next_type()?;
    if element == Type::PREDICATE || element.bytes() * count > 32 {
        Err(Problem::Unknown)
    } else {
        Ok((element, count))
    }
}

pub fn ordering(decoder: &mut Decoder) -> Option<Ordering> {
    decoder.modifier(|word| match word {
        "weak" => Some(Ordering::Weak),
        "relaxed" | "volatile" => Some(Ordering::Relaxed),
        "acquire" => Some(Ordering::Acquire),
        "release" => Some(Ordering::Release),
        "acq_rel" => Some(Ordering::AcquireRelease),
        _ => None,
    })
}

fn access(decoder: &mut Decoder, element: Type, count: usize, usual: Ordering) -> Result<Access, Problem> {
    let ordering = ordering(decoder);
    // Every scope holds the whole block, and races are sought only within a block.
    decoder.one_of(&SCOPES);
    let space = space(decoder);
    Ok(Access {
        address: decoder.address(space)?,
        element,
        count,
        ordering: ordering.unwrap_or(usual),
        non_coherent: false,
        unused_bytes: 0,
    })
}

pub fn cache_hints(decoder: &mut Decoder) -> Result<(), Problem> {
    if decoder.flag("L2::cache_hint") {
        decoder.source(Type::U64)?;
    }
    decoder.one_of(&["ca", "cg", "cs", "lu", "cv", "wb", "wt"]);
    decoder.one_of(&["L2::64B", "L2::128B", "L2::256B"]);
    decoder.modifiers.retain(|word| !word.starts_with("L1::evict_") && !word.starts_with("L2::evict_"));
    decoder.flag("L1::no_allocate");
    Ok(())
}

fn atomic(decoder: &mut Decoder) -> Result<Action, Problem> {
    let (element, count) = shape(decoder)?;
    let operation = decoder.require(&["add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas"])?;
    if decoder.name == "atom" {
        decoder.results(element, count)?;
    }
    let access = access(decoder, element, count, Ordering::Relaxed)?;
    decoder.sources(element, count)?;
    if operation == "cas" {
        decoder.sources(element, count)?;
    }
    cache_hints(decoder)?;
    let update = match element.format() {
        Some(format) if operation == "add" => {
            decoder.flag("noftz");
            float_addition(element, format)
        }
        Some(_) => return Err(Problem::Unknown),
        None => integer_update(element, operation),
    };
    Ok(Action::Atomic(access, update))
}

fn float_addition(number: Type, format: Format) -> Update {
    Box::new(move |space, old, [addend, _]| {
        let mode = Mode { flush: format == Format::F32 && space == Space::Global, ..Mode::nearest(format) };
        number.map([old, addend], |[a, b]| mode.write(mode.add(mode.read(a), mode.read(b))))
    })
}

fn integer_update(int: Type, operation: &str) -> Update {
    let update: fn(i128, i128, i128) -> i128 = match operation {
        "add" => |old, b, _| old + b,
        "and" => |old, b, _| old & b,
        "or" => |old, b, _| old | b,
        "xor" => |old, b, _| old ^ b,
        "min" => |old, b, _| old.min(b),
        "max" => |old, b, _| old.max(b),
        "inc" => |old, b, _| if old >= b { 0 } else { old + 1 },
        "dec" => |old, b, _| if old == 0 || old > b { b } else { old - 1 },
        "exch" => |_, b, _| b,
        _ => |old, b, c| if old == b { c } else { old },
    };
    Box::new(move |_, old, [b, c]| update(int.integer(old), int.integer(b), int.integer(c)) as u64)
}

fn copy_async(decoder: &mut Decoder) -> Result<Action, Problem> {
    decoder.require(&["async"])?;
    let sizes: &[u64] = match decoder.require(&["commit_group", "wait_group", "wait_all", "ca", "cg"])? {
        "commit_group" => return Ok(Action::CommitCopies),
        "wait_group" => return Ok(Action::WaitForCopies { commit: false, pending_groups: decoder.immediate()? }),
        "wait_all" => return Ok(Action::WaitForCopies { commit: true, pending_groups: 0 }),
        "ca" => &[4, 8, 16],
        _ => &[16],
    };
    let (to_space @ Some(Space::Shared), from_space @ Some(Space::Global)) = (space(decoder), space(decoder)) else {
        return Err(Problem::Unknown);
    };
    let (to, from, bytes) = (decoder.address(to_space)?, decoder.address(from_space)?, decoder.immediate()?);
    if !sizes.contains(&bytes) {
        return Err(Problem::Operand(format!("cannot copy {bytes} bytes")));
    }
    let mut ignore_if = None;
    if decoder.written.len() == usize::from(decoder.modifiers.contains(&"L2::cache_hint")) {
        let all = decoder.constant(bytes);
        decoder.operands.push(all);
    } else if decoder.next_is_predicate()? {
        ignore_if = Some(!decoder.predicate()?);
    } else {
        decoder.source(Type::U32)?;
    }
    cache_hints(decoder).map(|()| Action::CopyAsync { to, from, bytes: bytes as usize, ignore_if })
}
