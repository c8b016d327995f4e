// Types, and the constraints that ops put on them. `src/verify/types.rs` has
// the rules for their parameters.

include "mlir/IR/BuiltinTypeInterfaces.td"

class TileTypeDef<string name, string keyword, string text, list<Trait> traits = []>
    : TypeDef<CudaTile_Dialect, name, traits> {
  // The type came with Tile IR 13.`since`.
  int since = 1;
  let mnemonic = keyword;
  let summary = text;
}

defvar Extents = ArrayRefParameter<"int64_t">;

def CudaTile_F8E5M3FNUType : TileTypeDef<"F8E5M3FNU", "fnv8E5M3FNU",
    "an unsigned 8-bit float that MLIR lacks"> {
  let since = 4;
}

def CudaTile_TokenType : TileTypeDef<"Token", "token", "a token that orders memory ops">;

let hasCustomAssemblyFormat = 1 in {

def CudaTile_PointerType : TileTypeDef<"Pointer", "ptr", "an address in global memory"> {
  let parameters = (ins "Type":$pointee, "std::optional<PointerKind>":$kind);
}

def CudaTile_TileType : TileTypeDef<"Tile", "tile", "a tile", [ShapedTypeInterface]> {
  let parameters = (ins Extents:$shape, "Type":$element);
  let extraClassDeclaration = [{
    bool hasRank() const { return true; }
    Type getElementType() const { return getElement(); }
    TileType cloneWith(std::optional<ArrayRef<int64_t>> shape, Type element) const {
      return get(getContext(), shape.value_or(getShape()), element);
    }
  }];
}

def CudaTile_TensorViewType : TileTypeDef<"TensorView", "tensor_view",
    "a tensor_view, which is a strided array in global memory"> {
  let parameters = (ins "Type":$element, Extents:$shape, Extents:$strides,
                        "std::optional<PointerKind>":$kind);
}

def CudaTile_PartitionViewType : TileTypeDef<"PartitionView", "partition_view",
    "a partition_view, which cuts a tensor into adjacent tiles"> {
  let parameters = (ins Extents:$tile_shape, "TensorViewType":$tensor_view, Extents:$dim_map,
                        "std::optional<PaddingValue>":$padding_value);
}

def CudaTile_StridedViewType : TileTypeDef<"StridedView", "strided_view",
    "a strided_view, whose tiles start a fixed step apart"> {
  let since = 3;
  let parameters = (ins Extents:$tile_shape, Extents:$traversal_strides,
                        "TensorViewType":$tensor_view, Extents:$dim_map,
                        "std::optional<PaddingValue>":$padding_value);
}

def CudaTile_GatherScatterViewType : TileTypeDef<"GatherScatterView", "gather_scatter_view",
    "a gather_scatter_view, which takes a tile of indices on one axis"> {
  let since = 3;
  let parameters = (ins Extents:$tile_shape, "TensorViewType":$tensor_view, "int64_t":$sparse_dim,
                        "std::optional<PaddingValue>":$padding_value);
}

} // hasCustomAssemblyFormat

defvar Token = CudaTile_TokenType;
defvar Tile = CudaTile_TileType;

def TiledView : Type<CPred<"isa<PartitionViewType, StridedViewType, GatherScatterViewType>($_self)">,
                     "a partition_view, strided_view or gather_scatter_view">;

class TileOf<list<Type> elements, string text, Pred shape = CPred<"true">>
    : Type<And<[CPred<"isa<TileType>($_self)">, shape,
                SubstLeaves<"$_self", "cast<TileType>($_self).getElement()",
                            Or<!foreach(element, elements, element.predicate)>>]>,
           text, "::mlir::cuda_tile::TileType">;

class ScalarOf<list<Type> elements, string text>
    : TileOf<elements, text, CPred<"cast<TileType>($_self).getShape().empty()">>;

defvar Integers = [I1, I8, I16, I32, I64];
defvar ArithmeticFloats = [F16, BF16, F32, F64];
defvar Floats = ArithmeticFloats
    # [TF32, F8E4M3FN, F8E5M2, F8E8M0FNU, CudaTile_F8E5M3FNUType, F4E2M1FN];

def BoolTile : TileOf<[I1], "a tile of i1">;
def ByteTile : TileOf<[I8], "a tile of i8">;
def I32Tile : TileOf<[I32], "a tile of i32">;
def I64Tile : TileOf<[I64], "a tile of i64">;
def IntTile : TileOf<Integers, "a tile of i1, i8, i16, i32 or i64">;
def AnyIntTile : TileOf<Integers # [I<4>], "a tile of integers">;
def FloatTile : TileOf<ArithmeticFloats, "a tile of f16, bf16, f32 or f64">;
def AnyFloatTile : TileOf<Floats, "a tile of floats">;
def NumberTile : TileOf<!listconcat(Integers, Floats), "a tile of numbers other than i4">;
def AnyNumberTile : TileOf<!listconcat(Integers, Floats, [I<4>]), "a tile of numbers">;
def PointerTile : TileOf<[CudaTile_PointerType], "a tile of pointers">;

def IntScalar : ScalarOf<Integers, "an integer tile of rank 0">;
def PointerScalar : ScalarOf<[CudaTile_PointerType], "a pointer tile of rank 0">;
def BoolScalar : ScalarOf<[I1], "tile<i1>">,
    BuildableType<"TileType::get($_builder.getContext(), {}, $_builder.getI1Type())">;
def I32Scalar : ScalarOf<[I32], "tile<i32>">,
    BuildableType<"TileType::get($_builder.getContext(), {}, $_builder.getI32Type())">;
