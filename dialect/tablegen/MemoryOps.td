// Tokens, globals and accesses through tiles of pointers. An op that states no
// effects counts as having all of them.

def CudaTile_MakeTokenOp : TileOp<"make_token", 68, "A token that waits for nothing", [Pure]> {
  let results = (outs Token:$result);
  let assemblyFormat = "attr-dict `:`" # Ty<"result">.s;
}

def CudaTile_JoinTokensOp : TileOp<"join_tokens", 60, "A token that waits for several", [Pure]> {
  let arguments = (ins Variadic<Token>:$tokens);
  let results = (outs Token:$result);
  let assemblyFormat = "$tokens attr-dict `:`" # Ty<"result">.s;
}

let since = 4, results = (outs Token:$result_token) in {

class GridDependency<string mnemonic, int number, string text> : TileOp<mnemonic, number, text> {
  let arguments = (ins Optional<Token>:$token);
  let assemblyFormat = "(`token` `=` $token^)? attr-dict `->`" # Ty<"result_token">.s;
}

def CudaTile_GdcLaunchDependentsTkoOp : GridDependency<"gdc_launch_dependents_tko", 119,
    "Lets the grids that depend on this one start">;

def CudaTile_GdcWaitTkoOp : GridDependency<"gdc_wait_tko", 120,
    "Waits for the grids that this one depends on">;

def CudaTile_MemoryFenceAliasTkoOp : TileOp<"memory_fence_alias_tko", 122,
    "Orders accesses to one location through different addresses"> {
  let arguments = (ins Token:$token);
  let assemblyFormat = "$token attr-dict";
}

} // since

def CudaTile_GlobalOp : TileOp<"global", 49, "An initialized array in global memory", [Symbol]> {
  let arguments = (ins SymbolNameAttr:$sym_name, DenseAttr:$value,
      DefaultValuedAttr<I64Attr, "0">:$alignment, Since<3, UnitAttr>:$constant,
      Since<3, DefaultValuedAttr<SymbolVisibilityAttr, "SymbolVisibility::Public">>:$symbol_visibility);
  let assemblyFormat = [{
    custom<Visibility>($symbol_visibility) (`constant` $constant^)? $sym_name
    (`alignment` `=` $alignment^)? attr-dict custom<Elements>($value)
  }];
}

def CudaTile_GetGlobalOp : TileOp<"get_global", 44, "The address of a global", [Pure]> {
  let arguments = (ins FlatSymbolRefAttr:$name);
  let results = (outs PointerScalar:$result);
  let assemblyFormat = "$name attr-dict `:`" # Ty<"result">.s;
}

let since = 3 in
def CudaTile_AllocaOp : TileOp<"alloca", 113, "Memory that lasts until its region ends"> {
  let arguments = (ins I64Attr:$num_elem, I64Attr:$alignment, UnitAttr:$global);
  let results = (outs PointerScalar:$result);
  let assemblyFormat = "`num_elem` `=` $num_elem `,` `alignment` `=` $alignment"
      # " (`global` $global^)? attr-dict `:`" # Ty<"result">.s;
}

def CudaTile_OffsetOp : TileOp<"offset", 81, "Advances pointers by signed numbers of elements",
                               [Pure, AllTypesMatch<["ptr", "result"]>]> {
  let arguments = (ins PointerTile:$ptr, IntTile:$offset);
  let results = (outs PointerTile:$result);
  let assemblyFormat = "$ptr `,` $offset attr-dict `:`"
      # Ty<"ptr">.s # "`,`" # Ty<"offset">.s # "`->`" # Ty<"result">.s;
}

class Ordering<list<string> orderings>
    : Modifiers<(ins OneOf<MemoryOrderingSemantics, orderings>:$memory_ordering_semantics,
                     OptionalAttr<MemoryScope>:$memory_scope),
                "$memory_ordering_semantics ($memory_scope^)? ">;

class ScopedOrdering<list<string> orderings, list<string> scopes = []>
    : Modifiers<(ins OneOf<MemoryOrderingSemantics, orderings>:$memory_ordering_semantics,
                     OneOf<MemoryScope, scopes>:$memory_scope),
                "$memory_ordering_semantics $memory_scope ">;

def LoadOrdering : Ordering<["weak", "relaxed", "acquire"]>;
def StoreOrdering : Ordering<["weak", "relaxed", "release"]>;
def AtomicOrdering : ScopedOrdering<["relaxed", "acquire", "release", "acq_rel"]>;

def Hinted : Modifiers<(ins OptionalAttr<CudaTile_OptimizationHintsAttr>:$optimization_hints),
                       " (`optimization_hints` `=` $optimization_hints^)? ">;

// Only a weak load may be dropped or merged with another.
class LoadOp<string mnemonic, int number, string text>
    : TileOp<mnemonic, number, text,
             [AttrSizedOperandSegments, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let definitions = [{
    void $cppClass::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      effects.emplace_back(MemoryEffects::Read::get());
      if (getMemoryOrderingSemantics() != MemoryOrderingSemantics::Weak)
        effects.emplace_back(MemoryEffects::Write::get());
    }
  }];
}

def CudaTile_LoadPtrTkoOp : LoadOp<"load_ptr_tko", 61,
    "Reads through each pointer whose mask is true, and pads the rest"> {
  let arguments = !con(LoadOrdering.fields,
      (ins PointerTile:$source, Optional<BoolTile>:$mask, Optional<NumberTile>:$paddingValue,
           Optional<Token>:$token), Hinted.fields);
  let results = (outs Tile:$result, Token:$result_token);
  let hasCustomAssemblyFormat = 1;
}

class MaskAndToken { string s = " (`,` $mask^)? (`token` `` `=` `` $token^)? "; }
class MaskType { string s = "(`,` custom<TileType>(type($mask))^)?"; }

def CudaTile_StorePtrTkoOp : TileOp<"store_ptr_tko", 101,
    "Writes through each pointer whose mask is true", [AttrSizedOperandSegments]> {
  let arguments = !con(StoreOrdering.fields,
      (ins PointerTile:$destination, Tile:$value, Optional<BoolTile>:$mask, Optional<Token>:$token),
      Hinted.fields);
  let results = (outs Token:$result_token);
  let assemblyFormat = StoreOrdering.format # "$destination `,` $value" # MaskAndToken<>.s
      # FormatOf<Hinted>.s # "attr-dict `:`" # Ty<"destination">.s # "`,`" # Ty<"value">.s # MaskType<>.s
      # "`->`" # Ty<"result_token">.s;
}

class AtomicOp<string mnemonic, int number, string text, dag fields, string format,
               list<string> values>
    : TileOp<mnemonic, number, text, [AttrSizedOperandSegments, AllTypesMatch<values # ["result"]>]> {
  let arguments = !con(AtomicOrdering.fields, (ins PointerTile:$pointers), fields,
                       (ins Optional<BoolTile>:$mask, Optional<Token>:$token));
  let results = (outs Tile:$result, Token:$result_token);
  let assemblyFormat = AtomicOrdering.format # "$pointers `,` " # format # MaskAndToken<>.s
      # "attr-dict `:`" # Ty<"pointers">.s # "`,`" # Ty<values[0]>.s # MaskType<>.s
      # "`->`" # Ty<"result">.s # "`,`" # Ty<"result_token">.s;
}

def CudaTile_AtomicCASTkoOp : AtomicOp<"atomic_cas_tko", 7,
    "Stores `val` where memory equals `cmp`, and gives the old values",
    (ins Tile:$cmp, Tile:$val), "$cmp `,` $val", ["val", "cmp"]>;

def CudaTile_AtomicRMWTkoOp : AtomicOp<"atomic_rmw_tko", 8,
    "Combines `arg` into memory, and gives the old values",
    (ins AtomicRMWMode:$mode, Tile:$arg), "$mode `,` $arg", ["arg"]>;
