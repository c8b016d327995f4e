// Ops that make tiles, rearrange them or combine their elements.

def CudaTile_ConstantOp : TileOp<"constant", 16, "A tile of given elements",
                                 [ConstantLike, Pure, NamesResult]> {
  let arguments = (ins DenseAttr:$value);
  let results = (outs NumberTile:$result);
  let assemblyFormat = "custom<Elements>($value, type($result)) attr-dict";
  let hasFolder = 1;
}

def CudaTile_IotaOp : TileOp<"iota", 58, "The 1-D tile 0, 1, 2 and so on", [Pure]> {
  let results = (outs IntTile:$result);
  let assemblyFormat = "attr-dict `:`" # Ty<"result">.s;
}

def CudaTile_AssumeOp : TileOp<"assume", 6, "Gives its operand back, with a promise about it",
                               [Pure, NamesResult, AllTypesMatch<["value", "result"]>]> {
  let arguments = (ins AnyType:$value, AssumePredicate:$predicate);
  let results = (outs AnyType:$result);
  let assemblyFormat = "custom<Predicate>($predicate) `,` $value attr-dict `:`" # Ty<"value">.s;
}

class Rearrangement<string mnemonic, int number, string text, list<Trait> traits,
                    Modifiers modifiers = Plain>
    : TileOp<mnemonic, number, text, traits> {
  let arguments = !con((ins Tile:$source), modifiers.fields);
  let results = (outs Tile:$result);
  let assemblyFormat = "$source" # modifiers.format # " attr-dict `:`"
      # Ty<"source">.s # "`->`" # Ty<"result">.s;
}

let resultName = "bcast" in
def CudaTile_BroadcastOp : Rearrangement<"broadcast", 11, "Repeats along axes of extent 1",
                                         [Pure, NamesResult]>;

let resultName = "reshape" in
def CudaTile_ReshapeOp : Rearrangement<"reshape", 91, "Changes the shape, in row-major order",
                                       [Pure, NamesResult]>;

def CudaTile_PermuteOp : Rearrangement<"permute", 83,
    "Makes axis `permutation[i]` of the source axis `i` of the result", [Pure],
    Modifiers<(ins DenseI32ArrayAttr:$permutation), " $permutation">>;

// An index out of range is undefined, so `extract` and `insert` are not hoisted.
def CudaTile_ExtractOp : Rearrangement<"extract", 38,
    "Takes one slice; an index counts slices, not elements", [NoMemoryEffect],
    Modifiers<(ins Variadic<I32Scalar>:$indices), " `[` $indices `]`">>;

let since = 4 in
def CudaTile_InsertOp : TileOp<"insert", 118, "Replaces one slice of `destination` by `source`",
                               [NoMemoryEffect, AllTypesMatch<["destination", "result"]>]> {
  let arguments = (ins Tile:$source, Tile:$destination, Variadic<I32Scalar>:$indices);
  let results = (outs Tile:$result);
  let assemblyFormat = "$source `,` $destination `[` $indices `]` attr-dict `:`"
      # Ty<"source">.s # "`,`" # Ty<"destination">.s;
}

def CudaTile_CatOp : TileOp<"cat", 12, "Joins two tiles along an axis", [Pure]> {
  let arguments = (ins Tile:$lhs, Tile:$rhs, I64Attr:$dim);
  let results = (outs Tile:$result);
  let assemblyFormat = "$lhs `,` $rhs `dim` `=` $dim attr-dict `:`"
      # Ty<"lhs">.s # "`,`" # Ty<"rhs">.s # "`->`" # Ty<"result">.s;
}

// The body takes an element and an accumulator for each operand.
class Aggregation<string mnemonic, int number, string text, Trait naming, Modifiers modifiers>
    : TileOp<mnemonic, number, text,
             [naming, RecursiveMemoryEffects, RecursivelySpeculatable, SingleBlock]> {
  let arguments = !con((ins Variadic<AnyNumberTile>:$operands, I32Attr:$dim), modifiers.fields,
                       (ins ArrayAttr:$identities));
  let results = (outs Variadic<AnyNumberTile>:$results);
  let regions = (region SizedRegion<1>:$body);
  let extraClassDeclaration = DefaultDialect;
  let assemblyFormat = "$operands attr-dict ` ` `dim` `` `=` `` $dim" # modifiers.format
      # " `identities` `` `=` `` $identities `:`" # Ty<"operands">.s # "`->`" # Ty<"results">.s
      # "custom<Combiner>($body)";
}

let resultName = "reduce" in
def CudaTile_ReduceOp : Aggregation<"reduce", 88, "Combines the elements along an axis",
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames", "getAsmBlockArgumentNames"]>,
    Plain>;

def CudaTile_ScanOp : Aggregation<"scan", 94, "Combines each element with those before it",
    OpAsmOpInterface, Modifiers<(ins BoolAttr:$reverse), " `reverse` `` `=` `` $reverse">>;
