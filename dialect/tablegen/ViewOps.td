// Views of global memory, and accesses through them.

let resultName = "tview" in
def CudaTile_MakeTensorViewOp : TileOp<"make_tensor_view", 67,
    "Views memory as an array; operands fill the `?`s of the type",
    [AttrSizedOperandSegments, Pure, NamesResult]> {
  let arguments = (ins PointerScalar:$base, Variadic<IntScalar>:$dynamicShape,
                       Variadic<IntScalar>:$dynamicStrides);
  let results = (outs CudaTile_TensorViewType:$result);
  let hasCustomAssemblyFormat = 1;
}

class Tiling<string mnemonic, int number, string text, Type view, string name>
    : TileOp<mnemonic, number, text, [Pure, NamesResult]> {
  let arguments = (ins CudaTile_TensorViewType:$tensor_view);
  let results = (outs view:$result);
  let resultName = name;
  let assemblyFormat =
      "$tensor_view attr-dict `:` custom<TiledView>(type($tensor_view), type($result))";
}

def CudaTile_MakePartitionViewOp : Tiling<"make_partition_view", 66,
    "Cuts a tensor into adjacent tiles", CudaTile_PartitionViewType, "pview">;

let since = 3 in {
def CudaTile_MakeStridedViewOp : Tiling<"make_strided_view", 116,
    "Cuts a tensor into tiles that start a fixed step apart", CudaTile_StridedViewType, "sview">;

def CudaTile_MakeGatherScatterViewOp : Tiling<"make_gather_scatter_view", 115,
    "Views a tensor by a tile of indices on one axis", CudaTile_GatherScatterViewType, "gsview">;
}

class ShapeQuery<string mnemonic, int number, string text, Type view>
    : TileOp<mnemonic, number, text, [Pure]> {
  let arguments = (ins view:$src);
  let results = (outs Variadic<IntScalar>:$result);
  let assemblyFormat = "$src attr-dict `:`" # Ty<"src">.s
      # "`->` custom<ExtentTypes>(ref(type($src)), type($result))";
}

def CudaTile_GetTensorShapeOp : ShapeQuery<"get_tensor_shape", 47,
    "The number of elements on each axis", CudaTile_TensorViewType>;

def CudaTile_GetIndexSpaceShapeOp : ShapeQuery<"get_index_space_shape", 45,
    "The number of tiles on each axis", TiledView>;

defvar Indices = Variadic<IntTile>;
class IndexFormat { string s = " `[` $index `]` "; }
class TokenFormat { string s = " (`token` `=` $token^)? "; }
class IndexTypes { string s = " `` custom<IndexTypes>(ref($index), type($index)) "; }

// For each axis, a promise that the tile lies inside the tensor.
// Bytecode always holds it, and all false stands for none.
class Inbounds<int minor> : Since<minor, OptionalAttr<DenseBoolArrayAttr>>;
class InboundsFormat { string s = " (`inbounds` `=` $inbounds^)? attr-dict-with-keyword `:`"; }

def CudaTile_LoadViewTkoOp : LoadOp<"load_view_tko", 62, "Reads one tile of a view"> {
  let arguments = !con(LoadOrdering.fields,
      (ins TiledView:$view, Indices:$index, Optional<Token>:$token), Hinted.fields,
      (ins Inbounds<4>:$inbounds));
  let results = (outs Tile:$tile, Token:$result_token);
  let assemblyFormat = LoadOrdering.format # "$view" # IndexFormat<>.s # TokenFormat<>.s # FormatOf<Hinted>.s
      # InboundsFormat<>.s # Ty<"view">.s # IndexTypes<>.s
      # "`->`" # Ty<"tile">.s # "`,`" # Ty<"result_token">.s;
}

class ViewWrite<string mnemonic, int number, string text, string format>
    : TileOp<mnemonic, number, text, [AttrSizedOperandSegments]> {
  let results = (outs Token:$result_token);
  let assemblyFormat = format # "`->`" # Ty<"result_token">.s;
}

def CudaTile_StoreViewTkoOp : ViewWrite<"store_view_tko", 102, "Writes one tile of a view",
    StoreOrdering.format # "$tile `,` $view" # IndexFormat<>.s # TokenFormat<>.s # FormatOf<Hinted>.s
    # InboundsFormat<>.s # Ty<"tile">.s # "`,`" # Ty<"view">.s # IndexTypes<>.s> {
  let arguments = !con(StoreOrdering.fields,
      (ins Tile:$tile, TiledView:$view, Indices:$index, Optional<Token>:$token), Hinted.fields,
      (ins Inbounds<4>:$inbounds));
}

def ReductionOrdering : ScopedOrdering<["relaxed"], ["tl_blk", "device"]>;

let since = 3 in
def CudaTile_AtomicRedViewTkoOp : ViewWrite<"atomic_red_view_tko", 117,
    "Combines a tile into a view, atomically for each element",
    ReductionOrdering.format # "$view" # IndexFormat<>.s # "`,` $mode `,` $value" # TokenFormat<>.s
    # InboundsFormat<>.s # Ty<"value">.s # "`,`" # Ty<"view">.s # IndexTypes<>.s> {
  let arguments = !con(ReductionOrdering.fields,
      (ins TiledView:$view, Indices:$index,
           OneOf<AtomicRMWMode,
                 ["and", "or", "xor", "add", "addf", "max", "min", "umax", "umin"]>:$mode,
           Tile:$value, Optional<Token>:$token, Inbounds<5>:$inbounds));
}

def Reducing : Modifiers<
    (ins DefaultValuedAttr<MultimemReductionKindAttr, "MultimemReductionKind::Add">:$reduction),
    " (`reduction` `` $reduction^)? ">;

class MultimemWrite<string mnemonic, int number, string text, Modifiers ordering, Modifiers modifiers>
    : ViewWrite<mnemonic, number, text,
                ordering.format # "$view `,` $tile" # IndexFormat<>.s # TokenFormat<>.s # modifiers.format
                # InboundsFormat<>.s # Ty<"view">.s # "`,`" # Ty<"tile">.s
                # "`` custom<IndexTypes>(ref($index), type($index), type($token))"> {
  let arguments = !con(ordering.fields,
      (ins TiledView:$view, Tile:$tile, Indices:$index, Optional<Token>:$token), modifiers.fields,
      (ins Inbounds<5>:$inbounds));
}

let since = 5 in {

def CudaTile_MultimemLoadReduceViewTkoOp : TileOp<"multimem_load_reduce_view_tko", 123,
    "Reads one tile from each GPU of a multicast view and combines them",
    [AttrSizedOperandSegments]> {
  let arguments = !con(LoadOrdering.fields,
      (ins TiledView:$view, Indices:$index, Optional<Token>:$token), Reducing.fields,
      (ins Inbounds<5>:$inbounds));
  let results = (outs Tile:$reduced_values, Token:$result_token);
  let assemblyFormat = LoadOrdering.format # "$view" # IndexFormat<>.s # TokenFormat<>.s # FormatOf<Reducing>.s
      # InboundsFormat<>.s # Ty<"view">.s # "`` custom<IndexTypes>(ref($index), type($index), type($token))"
      # "`->`" # Ty<"reduced_values">.s # "`,`" # Ty<"result_token">.s;
}

def CudaTile_MultimemReduceViewTkoOp : MultimemWrite<"multimem_reduce_view_tko", 124,
    "Combines a tile into each GPU of a multicast view",
    ScopedOrdering<["relaxed", "release"]>, Reducing>;

def CudaTile_MultimemStoreViewTkoOp : MultimemWrite<"multimem_store_view_tko", 125,
    "Writes a tile to each GPU of a multicast view", StoreOrdering, Plain>;

} // since
