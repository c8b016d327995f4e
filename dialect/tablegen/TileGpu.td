// The `tile_gpu` dialect: the few ops that all of Tile IR comes down to, tiles
// with layouts, and shared memory. "Index" means an element's row-major index,
// and a list of bases is a `LinearMap` (see `src/layout/linear_map.rs`).

include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TileGpu_Dialect : Dialect {
  let name = "tile_gpu";
  let cppNamespace = "::mlir::tile_gpu";
  let dependentDialects = ["cuda_tile::CudaTileDialect"];
  let extraClassDeclaration = [{
    Type parseType(DialectAsmParser &parser) const override;
    void printType(Type type, DialectAsmPrinter &printer) const override;
  }];
}

defvar Bases = ArrayRefParameter<"int64_t">;

class GpuType<string name, string keyword, string text> : TypeDef<TileGpu_Dialect, name> {
  let mnemonic = keyword;
  let summary = text;
}

class LaidOut<string name, string keyword, string text, string map> : GpuType<name, keyword, text> {
  let parameters = !con((ins Bases:$shape, "Type":$element), !dag(ins, [Bases], [map]));
  let assemblyFormat = "`<` custom<Integers>($shape) `,` custom<TileType>($element) `,` `" # map
      # "` `=` custom<Integers>($" # map # ") `>`";
}

def TileGpu_TileType : LaidOut<"Tile", "tile",
    "a tile in registers; `threads` maps a thread's number to the index of its first element",
    "threads">;

// If `offsets` ignores some bits, the buffer holds one part of the tile at a time:
// the elements whose index has a given value in those bits.
def TileGpu_BufferType : LaidOut<"Buffer", "buffer",
    "a tile in shared memory; `offsets` maps an index to a position, in elements", "offsets">;

class GpuOp<string mnemonic, string text, list<Trait> traits = []>
    : Op<TileGpu_Dialect, mnemonic, traits> {
  let summary = text;
  let hasVerifier = 1;
  let extraClassDefinition = "LogicalResult $cppClass::verify() { return verifyInRust(*this); }";
}

class Gives<string name> {
  string s = " attr-dict `:` custom<TileType>(type($" # name # ")) ";
}

class Signature { string s = " attr-dict `:` functional-type(operands, results)"; }

//===- Computing ----------------------------------------------------------===//

// It holds the attributes of the op that it names. Division by zero does not
// trap on a GPU, so every function may run early.
def TileGpu_MapOp : GpuOp<"map", "Applies a `cuda_tile` op to each element", [Pure]> {
  let arguments = (ins StrAttr:$function, Variadic<AnyType>:$inputs);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$function `(` $inputs `)`" # Signature<>.s;
}

def TileGpu_IotaOp : GpuOp<"iota", "Each element is its own index", [Pure]> {
  let results = (outs AnyType:$result);
  let assemblyFormat = Gives<"result">.s;
}

def TileGpu_TableOp : GpuOp<"table", "A tile of given bit patterns", [Pure]> {
  let arguments = (ins DenseI64ArrayAttr:$values);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$values" # Gives<"result">.s;
}

// Reshape, permute, broadcast, extract and every change of layout.
def TileGpu_RearrangeOp : GpuOp<"rearrange",
    "Element `i` of the result is element `bits(i) ^ start ^ shift` of the source", [Pure]> {
  let arguments = (ins AnyType:$source, Optional<AnyType>:$shift, DenseI64ArrayAttr:$bits,
                       DefaultValuedAttr<I64Attr, "0">:$start);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$source $bits (`shift` $shift^)?" # Signature<>.s;
}

// Axes before the last two are a batch. With `scales`, a factor of bytes holds two
// f4E2M1FN elements in each. With a buffer for `rhs`, the product only starts.
def TileGpu_MmaOp : GpuOp<"mma", "Adds a matrix product to `acc`", [MemoryEffects<[MemRead]>]> {
  let arguments = (ins AnyType:$lhs, AnyType:$rhs, AnyType:$acc, Variadic<AnyType>:$scales,
                       UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$lhs `,` $rhs `,` $acc (`scaled` `(` $scales^ `)`)?" # Signature<>.s;
}

def TileGpu_MmaWaitOp : GpuOp<"mma_wait",
    "Waits for the products that read `buffers`, but for the last `pending`"> {
  let arguments = (ins AnyType:$sum, Variadic<AnyType>:$buffers, I64Attr:$pending);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$pending `for` $sum `(` $buffers `)`" # Signature<>.s;
}

// `axis` is a mask of index bits, which the result's index lacks. The body takes
// an element and an accumulator for each input.
def TileGpu_ReduceOp : GpuOp<"reduce", "Combines the elements that differ only in `axis`",
                             [Pure, SingleBlock]> {
  let arguments = (ins Variadic<AnyType>:$inputs, I64Attr:$axis, UnitAttr:$reverse);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$inputs `along` $axis" # Signature<>.s # "$body";
}

// A seed stands for everything before the part of the axis that a warp holds.
def TileGpu_ScanOp : GpuOp<"scan", "Combines each element with those before it along `axis`",
                           [AttrSizedOperandSegments, Pure, SingleBlock]> {
  let arguments = (ins Variadic<AnyType>:$inputs, Variadic<AnyType>:$seeds, I64Attr:$axis,
                       DenseI64ArrayAttr:$identities, UnitAttr:$reverse, UnitAttr:$exclusive);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$inputs (`after` `(` $seeds^ `)`)? `along` $axis" # Signature<>.s # "$body";
}

def TileGpu_YieldOp : GpuOp<"yield", "Gives the results of a combiner", [Pure, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

//===- Global memory ------------------------------------------------------===//

// An element is accessed if all its `masks` are true. `semantics` is PTX's
// ordering and scope, such as "acquire.gpu"; an access without it is weak.
class MasksAndToken { string s = " `after` $token (`if` `(` $masks^ `)`)? "; }

def TileGpu_LoadOp : GpuOp<"load", "Reads through pointers, and gives `fallback` elsewhere"> {
  let arguments = (ins AnyType:$pointer, AnyType:$fallback, AnyType:$token, Variadic<AnyType>:$masks,
                       OptionalAttr<StrAttr>:$semantics);
  let results = (outs AnyType:$result, AnyType:$done);
  let assemblyFormat = "$pointer `or` $fallback" # MasksAndToken<>.s # Signature<>.s;
}

def TileGpu_StoreOp : GpuOp<"store", "Writes through pointers"> {
  let arguments = (ins AnyType:$pointer, AnyType:$value, AnyType:$token, Variadic<AnyType>:$masks,
                       OptionalAttr<StrAttr>:$semantics);
  let results = (outs AnyType:$done);
  let assemblyFormat = "$pointer `,` $value" # MasksAndToken<>.s # Signature<>.s;
}

// `update` is a mode of `atomic_rmw_tko`, or "cas", which compares with `fallback`.
def TileGpu_AtomicOp : GpuOp<"atomic", "Updates memory, and gives the old values or `fallback`"> {
  let arguments = (ins AnyType:$pointer, AnyType:$value, AnyType:$fallback, AnyType:$token,
                       Variadic<AnyType>:$masks, StrAttr:$update, StrAttr:$semantics);
  let results = (outs AnyType:$result, AnyType:$done);
  let assemblyFormat = "$update $pointer `,` $value `or` $fallback" # MasksAndToken<>.s # Signature<>.s;
}

// `action` is "ld_reduce", for which `value` is the fallback, "st" or "red".
def TileGpu_MultimemOp : GpuOp<"multimem", "Reaches the same places in several GPUs"> {
  let arguments = (ins AnyType:$pointer, AnyType:$value, AnyType:$token, Variadic<AnyType>:$masks,
                       StrAttr:$action, StrAttr:$combine, StrAttr:$semantics);
  let results = (outs AnyType:$result, AnyType:$done);
  let assemblyFormat = "$action $pointer `,` $value" # MasksAndToken<>.s # Signature<>.s;
}

// It keeps what TMA needs of a view, by the tile's axes. `inner` has a stride of 1.
def TileGpu_WindowOp : GpuOp<"window", "Gives back pointers to a tile of a tensor",
                             [AttrSizedOperandSegments, Pure]> {
  let arguments = (ins AnyType:$pointer, AnyType:$base, Variadic<AnyType>:$extents,
                       Variadic<AnyType>:$strides, Variadic<AnyType>:$coordinates, I64Attr:$inner);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$pointer `in` $base `[` $extents `]` `[` $strides `]` `at` `[` $coordinates `]`"
      # Signature<>.s;
}

//===- Shared memory ------------------------------------------------------===//

def TileGpu_AllocOp : GpuOp<"alloc", "A row of buffers that last until their last use"> {
  let arguments = (ins DefaultValuedAttr<I64Attr, "1">:$slots, OptionalAttr<I64Attr>:$offset);
  let results = (outs AnyType:$result);
  let assemblyFormat = "(`at` $offset^)?" # Gives<"result">.s;
}

def TileGpu_SlotOp : GpuOp<"slot", "One buffer of a row", [Pure]> {
  let arguments = (ins AnyType:$buffer, AnyType:$index);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$buffer `[` $index `]`" # Signature<>.s;
}

def TileGpu_ViewOp : GpuOp<"view", "A buffer with another shape and order of its index bits", [Pure]> {
  let arguments = (ins AnyType:$buffer);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$buffer" # Signature<>.s;
}

// Elements outside `part` come from `earlier`, the result of reading other parts.
def TileGpu_ReadOp : GpuOp<"read", "Like `rearrange`, from a buffer",
                           [AttrSizedOperandSegments, MemoryEffects<[MemRead]>]> {
  let arguments = (ins AnyType:$buffer, Optional<AnyType>:$shift, Optional<AnyType>:$earlier,
                       DenseI64ArrayAttr:$bits, DefaultValuedAttr<I64Attr, "0">:$start,
                       DefaultValuedAttr<I64Attr, "0">:$part);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$buffer $bits (`shift` $shift^)? (`or` $earlier^)?" # Signature<>.s;
}

def TileGpu_WriteOp : GpuOp<"write", "Puts each element into a buffer, from its first thread"> {
  let arguments = (ins AnyType:$value, AnyType:$buffer, DefaultValuedAttr<I64Attr, "0">:$part);
  let assemblyFormat = "$value `to` $buffer" # Signature<>.s;
}

// It moves `vector` elements at a time, and fills with zeros where a mask is false.
def TileGpu_AsyncCopyOp : GpuOp<"async_copy", "Starts to copy from global memory into a buffer"> {
  let arguments = (ins AnyType:$pointer, AnyType:$buffer, AnyType:$active, AnyType:$token,
                       Variadic<AnyType>:$masks, I64Attr:$vector);
  let assemblyFormat = "$pointer `to` $buffer `when` $active" # MasksAndToken<>.s # Signature<>.s;
}

def TileGpu_CommitOp : GpuOp<"commit", "Makes a group of the copies started since the last one"> {
  let assemblyFormat = "attr-dict";
}

def TileGpu_WaitOp : GpuOp<"wait",
    "Waits for this thread's copies into `buffers`, but for the last `pending` groups"> {
  let arguments = (ins AnyType:$token, Variadic<AnyType>:$buffers, I64Attr:$pending);
  let results = (outs AnyType:$done);
  let assemblyFormat = "$pending `for` `(` $buffers `)` `after` $token" # Signature<>.s;
}

def TileGpu_BarrierOp : GpuOp<"barrier", "Waits for every thread of the block"> {
  let assemblyFormat = "attr-dict";
}

//===- TMA ----------------------------------------------------------------===//

// Axes go from the innermost outward, and the first has no stride.
def TileGpu_TensorMapOp : GpuOp<"tensor_map", "Describes a tensor to TMA, and the box of one copy",
                                [AttrSizedOperandSegments]> {
  let arguments = (ins AnyType:$scratch, AnyType:$base, Variadic<AnyType>:$extents,
                       Variadic<AnyType>:$strides, DenseI64ArrayAttr:$lengths);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$base `[` $extents `]` `[` $strides `]` `box` $lengths `through` $scratch"
      # Signature<>.s;
}

// `axes` are the buffer's, in the map's order. The index bits `outside` pick a box.
def TileGpu_TensorCopyOp : GpuOp<"tensor_copy", "Starts to fill a buffer by TMA"> {
  let arguments = (ins AnyType:$map, AnyType:$buffer, AnyType:$signal, AnyType:$active,
                       Variadic<AnyType>:$coordinates, DenseI64ArrayAttr:$axes, I64Attr:$outside);
  let assemblyFormat = "$map `[` $coordinates `]` `to` $buffer `then` $signal `when` $active"
      # Signature<>.s;
}

def TileGpu_OpenSignalsOp : GpuOp<"open_signals", "Makes each slot a signal for the end of some copies"> {
  let arguments = (ins AnyType:$signals, I64Attr:$copies);
  let assemblyFormat = "$signals `for` $copies" # Signature<>.s;
}

def TileGpu_AwaitOp : GpuOp<"await", "Waits for a signal; `parity` counts its earlier rounds"> {
  let arguments = (ins AnyType:$signal, AnyType:$parity, AnyType:$token);
  let results = (outs AnyType:$done);
  let assemblyFormat = "$signal `,` $parity `after` $token" # Signature<>.s;
}

def TileGpu_CloseSignalsOp : GpuOp<"close_signals", "Makes signals plain memory again"> {
  let arguments = (ins AnyType:$signals);
  let assemblyFormat = "$signals" # Signature<>.s;
}

//===- Debugging ----------------------------------------------------------===//

def TileGpu_AssertOp : GpuOp<"assert", "Stops the kernel with a message if an element is false"> {
  let arguments = (ins AnyType:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message" # Signature<>.s;
}

def TileGpu_PrintOp : GpuOp<"print", "Prints tiles by a `printf` format, once for the block"> {
  let arguments = (ins AnyType:$token, Variadic<AnyType>:$values, StrAttr:$format);
  let results = (outs AnyType:$done);
  let assemblyFormat = "$format `(` $values `)` `after` $token" # Signature<>.s;
}

//===- Host code ----------------------------------------------------------===//

// `gpu.launch_func` cannot serve: it names only kernels of a `gpu.module`, and
// needs the block size, which is chosen during the lowering.
def TileGpu_LaunchOp : GpuOp<"launch", "Runs an entry once for each block of a grid",
                             [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins SymbolRefAttr:$kernel, Index:$x, Index:$y, Index:$z, Variadic<AnyType>:$values);
  let assemblyFormat = [{
    $kernel `blocks` `in` ` ` `(` $x `,` $y `,` $z `)` (`args` `(` $values^ `:` type($values) `)`)? attr-dict
  }];
}
