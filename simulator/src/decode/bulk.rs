//! Bulk copies, their tensor maps, and the mbarriers that they land on.

use super::{
    decoder::{Decoder, Problem},
    memory::{SCOPES, cache_hints, ordering, space},
};
use crate::{
    address::Space,
    number::Type,
    program::{Action, Address, Bulk, BulkCopy, Mbarrier, Ordering, Proxy},
    syntax::Operand,
    tensor_map::{self, MAP_BYTES},
};

const MAP_PROXY: &str = "tensormap::generic";

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    let has = |word| decoder.modifiers.contains(&word);
    match decoder.name {
        "mbarrier" => mbarrier(decoder),
        "cp" if has("mbarrier") => {
            decoder.require_all(&["async", "mbarrier", "arrive"])?;
            let address = mbarrier_address(decoder)?;
            Ok(Action::Mbarrier(address, Mbarrier::ArriveAfterCopies { is_counted: decoder.flag("noinc") }))
        }
        "cp" if has("bulk") => bulk(decoder).map(Action::Bulk),
        "tensormap" if has("replace") => replace(decoder).map(Action::Bulk),
        "tensormap" => {
            decoder.whole_warp()?;
            decoder.require_all(&["cp_fenceproxy", "global", "shared::cta", MAP_PROXY, "release"])?;
            decoder.require(&SCOPES)?;
            let (to, from) = (decoder.address(Some(Space::Global))?, decoder.address(Some(Space::Shared))?);
            map_size(decoder).map(|()| Action::Bulk(Bulk::PublishMap { to, from }))
        }
        "fence" if has(MAP_PROXY) => {
            decoder.flag(MAP_PROXY);
            decoder.require(&["proxy"])?;
            decoder.require(&SCOPES)?;
            if decoder.require(&["release", "acquire"])? == "release" {
                return Ok(Action::ProxyFence(&[Proxy::TensorMap]));
            }
            let address = decoder.address(Some(Space::Generic))?;
            map_size(decoder).map(|()| Action::Bulk(Bulk::AcquireMap(address)))
        }
        _ => Err(Problem::OtherFamily),
    }
}

fn map_size(decoder: &mut Decoder) -> Result<(), Problem> {
    let is_right = decoder.immediate()? == MAP_BYTES as u64;
    is_right.then_some(()).ok_or_else(|| Problem::Operand(format!("needs a size of {MAP_BYTES}")))
}

/// A block is a cluster of its own.
fn block_space(decoder: &mut Decoder) -> Option<Space> {
    decoder.modifiers.iter_mut().filter(|word| **word == "shared::cluster").for_each(|word| *word = "shared");
    space(decoder)
}

fn mbarrier_address(decoder: &mut Decoder) -> Result<Address, Problem> {
    decoder.require(&["b64"])?;
    let space = block_space(decoder);
    decoder.address(space)
}

fn mbarrier(decoder: &mut Decoder) -> Result<Action, Problem> {
    let ordering = ordering(decoder);
    decoder.one_of(&SCOPES);
    let operation = match decoder.require(&["init", "inval", "arrive", "expect_tx", "test_wait", "try_wait"])? {
        "init" => Mbarrier::Initialize,
        "inval" => Mbarrier::Invalidate,
        "expect_tx" => Mbarrier::Expect,
        "arrive" => {
            decoder.result(Type::U64)?;
            Mbarrier::Arrive { expects: decoder.flag("expect_tx"), ordering: ordering.unwrap_or(Ordering::Release) }
        }
        _ => {
            decoder.result(Type::PREDICATE)?;
            Mbarrier::Test { by_parity: decoder.flag("parity"), ordering: ordering.unwrap_or(Ordering::Acquire) }
        }
    };
    let address = mbarrier_address(decoder)?;
    match operation {
        Mbarrier::Invalidate => {}
        Mbarrier::Arrive { expects: false, .. } if decoder.written.is_empty() => {
            let one = decoder.constant(1);
            decoder.operands.push(one);
        }
        Mbarrier::Test { by_parity, .. } => {
            decoder.source(if by_parity { Type::U32 } else { Type::U64 })?;
            // A limit on the time to wait.
            if !decoder.written.is_empty() {
                decoder.source(Type::U32)?;
            }
        }
        _ => decoder.source(Type::U32)?,
    }
    Ok(Action::Mbarrier(address, operation))
}

fn replace(decoder: &mut Decoder) -> Result<Bulk, Problem> {
    decoder.require_all(&["replace", "tile", "b1024"])?;
    let (values, space) = (decoder.modifier(tensor_map::field).ok_or(Problem::Unknown)?, space(decoder));
    let address = decoder.address(space)?;
    let axis = if values.len() > 1 { decoder.immediate()? } else { 0 };
    let field = values.get(axis as usize).ok_or_else(|| Problem::Operand(format!("has no axis {axis}")))?.clone();
    let word = decoder.next_type()?;
    if word.bytes() != field.len() {
        return Err(Problem::Unknown);
    }
    decoder.source(word).map(|()| Bulk::ReplaceInMap { address, field })
}

fn bulk(decoder: &mut Decoder) -> Result<Bulk, Problem> {
    decoder.flag("bulk");
    decoder.require(&["async"])?;
    let is_load =
        match decoder.require(&["commit_group", "wait_group", "bulk_group", "mbarrier::complete_tx::bytes"])? {
            "commit_group" => return Ok(Bulk::Commit),
            "wait_group" => {
                return Ok(Bulk::Wait { reads_only: decoder.flag("read"), pending_groups: decoder.immediate()? });
            }
            completion => completion != "bulk_group",
        };
    let mut rank = None;
    if decoder.flag("tensor") {
        decoder.flag("tile");
        rank = decoder.require(&["1d", "2d", "3d", "4d", "5d"])?[..1].parse().ok();
    }
    let (shared, global) = match (is_load, block_space(decoder), block_space(decoder)) {
        (true, Some(Space::Shared), Some(Space::Global)) => {
            (decoder.address(Some(Space::Shared))?, global_side(decoder, rank)?)
        }
        (false, Some(Space::Global), Some(Space::Shared)) => {
            let (global, shared) = (global_side(decoder, rank)?, decoder.address(Some(Space::Shared))?);
            decoder.operands.rotate_right(1);
            (shared, global)
        }
        _ => return Err(Problem::Unknown),
    };
    if rank.is_none() {
        decoder.source(Type::U32)?;
    }
    let mbarrier = is_load.then(|| decoder.address(Some(Space::Shared))).transpose()?;
    cache_hints(decoder).map(|()| Bulk::Copy(Box::new(BulkCopy { shared, global, rank, mbarrier })))
}

/// `[address]`, or `[map, {coordinates}]`.
fn global_side(decoder: &mut Decoder, rank: Option<usize>) -> Result<Address, Problem> {
    let Some(rank) = rank else { return decoder.address(Some(Space::Global)) };
    let parts = if let Operand::Address(parts) = decoder.next_operand()? { &parts[..] } else { &[] };
    let [map, _] = parts else { return Err(Problem::Operand("needs a tensor map and coordinates".to_owned())) };
    let address = decoder.address_at(map, Some(Space::Generic))?;
    let rest = std::mem::replace(&mut decoder.written, &parts[1..]);
    decoder.sources(Type::U32, rank)?;
    decoder.written = rest;
    Ok(address)
}
