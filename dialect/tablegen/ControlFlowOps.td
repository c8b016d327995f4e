// Modules, kernels and structured control flow. These ops let any type through,
// because they also carry the types of `tile_gpu`.

let extraClassDeclaration = DefaultDialect in {

def CudaTile_ModuleOp : TileOp<"module", 75, "Holds kernels and globals",
    GraphRegionNoTerminator.traits
    # [IsolatedFromAbove, NoRegionArguments, OpAsmOpInterface, SingleBlock, SymbolTable]> {
  let arguments = (ins SymbolNameAttr:$sym_name, Since<3, OptionalAttr<StrAttr>>:$producer);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $body";
  let hasRegionVerifier = 1;
}

class Function<string mnemonic, int number, string text>
    : TileOp<mnemonic, number, text, [IsolatedFromAbove, OpAsmOpInterface, SingleBlock, Symbol]> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       Since<5, OptionalAttr<DictArrayAttr>>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs,
                       OptionalAttr<CudaTile_OptimizationHintsAttr>:$optimization_hints);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
}

def CudaTile_EntryOp : Function<"entry", 22, "A kernel, run once for each block of a grid">;

// It has no opcode, and only `tile-opt` takes it.
def CudaTile_TestingFuncOp : Function<"testing$func", -1,
    "A function with any parameters and results, for tests of the dialect">;

def CudaTile_IfOp : TileOp<"if", 50, "Runs one of two regions",
    [NoRegionArguments, OpAsmOpInterface, RecursiveMemoryEffects, RecursivelySpeculatable,
     SingleBlock]> {
  let arguments = (ins BoolScalar:$condition);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$thenRegion, MaxSizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    $condition (`->` `(` custom<TileType>(type($results))^ `)`)?
    custom<Branch>($thenRegion) (`else` custom<Branch>($elseRegion)^)? attr-dict
  }];
}

class LoopOp<string mnemonic, int number, string text, list<Trait> traits>
    : TileOp<mnemonic, number, text,
             traits # [DeclareOpInterfaceMethods<LoopLikeOpInterface>, SingleBlock]> {
  let results = (outs Variadic<AnyType>:$resultValues);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let definitions = "SmallVector<Region *> $cppClass::getLoopRegions() { return {&getRegion()}; }";
}

let resultName = "for" in
def CudaTile_ForOp : LoopOp<"for", 41, "Counts from a lower bound to below an upper bound",
    [RecursiveMemoryEffects,
     DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames", "getAsmBlockArgumentNames"]>]> {
  let arguments = (ins AnyType:$lowerBound, AnyType:$upperBound, AnyType:$step,
                       Variadic<AnyType>:$initValues, Since<2, UnitAttr>:$unsignedCmp);
}

// It may never end, so it states no effects and no pass removes it.
def CudaTile_LoopOp : LoopOp<"loop", 65, "Repeats until a `break`", [OpAsmOpInterface]> {
  let arguments = (ins Variadic<AnyType>:$initValues);
}

} // DefaultDialect

class Exit<string mnemonic, int number, string text, list<Trait> traits = []>
    : TileOp<mnemonic, number, text, traits # [Terminator]> {
  let arguments = (ins Variadic<AnyType>:$operands);
  let assemblyFormat = "attr-dict ($operands^ `:`" # Ty<"operands">.s # ")?";
}

def CudaTile_YieldOp : Exit<"yield", 109, "Gives the results of an `if`, `reduce` or `scan` region",
                            [Pure]>;
def CudaTile_BreakOp : Exit<"break", 10, "Leaves the innermost `loop` with its results">;
def CudaTile_ReturnOp : Exit<"return", 92, "Ends the kernel for this block">;

def CudaTile_ContinueOp : Exit<"continue", 17, "Starts the next trip of the innermost loop",
                               [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let definitions = [{
    void $cppClass::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      // An `if` that skips the rest of a trip is not dead.
      if (isa<IfOp>((*this)->getParentOp()))
        effects.emplace_back(MemoryEffects::Write::get());
    }
  }];
}

def CudaTile_AssertOp : TileOp<"assert", 5, "Stops the kernel with a message if an element is false"> {
  let arguments = (ins BoolTile:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:`" # Ty<"condition">.s;
}

def CudaTile_PrintTkoOp : TileOp<"print_tko", 85, "Prints tiles by a `printf` format",
                                 [AttrSizedOperandSegments]> {
  let arguments = (ins StrAttr:$str, Variadic<Tile>:$args, Since<2, Optional<Token>>:$token);
  let results = (outs Since<2, Token>:$result_token);
  let assemblyFormat = "$str (`,` $args^)? (`token` `` `=` `` $token^)? attr-dict"
      # " (`:` custom<TileType>(type($args))^)? `->`" # Ty<"result_token">.s;
}

class GridQuery<string mnemonic, int number, string text, string name>
    : TileOp<mnemonic, number, text, [Pure]> {
  let results = !dag(outs, !listsplat(I32Scalar, 3), [name # "_x", name # "_y", name # "_z"]);
  let assemblyFormat = "attr-dict `:`" # Ty<name # "_x">.s;
}

def CudaTile_GetTileBlockIdOp : GridQuery<"get_tile_block_id", 48,
                                          "This block's place in the grid", "blockId">;
def CudaTile_GetNumTileBlocksOp : GridQuery<"get_num_tile_blocks", 46,
                                            "The extents of the grid", "gridSize">;
