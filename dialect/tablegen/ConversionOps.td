// Ops that change the element type.

class Conversion<string mnemonic, int number, string text, Type input, Type output,
                 Modifiers modifiers = Plain, list<string> names = ["source", "result"]>
    : TileOp<mnemonic, number, text, [Pure]> {
  let arguments = !con(!dag(ins, [input], [names[0]]), modifiers.fields);
  let results = !dag(outs, [output], [names[1]]);
  let assemblyFormat = "$" # names[0] # modifiers.format # " attr-dict `:`"
      # Ty<names[0]>.s # "`->`" # Ty<names[1]>.s;
}

class ValueConversion<string mnemonic, int number, string text, Type input, Type output,
                      Modifiers modifiers>
    : Conversion<mnemonic, number, text, input, output, modifiers, ["from", "to"]>;

def CudaTile_ExtIOp : ValueConversion<"exti", 37, "Widens integers", AnyIntTile, AnyIntTile, Signed>;

def CudaTile_TruncIOp : ValueConversion<"trunci", 107, "Drops the high bits of integers",
                                        AnyIntTile, AnyIntTile, Wrapping>;

def CudaTile_FToFOp : ValueConversion<"ftof", 42, "Converts between float types",
    AnyFloatTile, AnyFloatTile,
    Modifiers<(ins OneOf<DefaultValuedAttr<RoundingModeAttr, "RoundingMode::NearestEven">,
                         Directed # ["nearest_away"]>:$rounding_mode),
              RoundingFormat<"NearestEven">.s>>;

def CudaTile_FToIOp : ValueConversion<"ftoi", 43, "Converts floats to integers, toward zero",
    AnyFloatTile, IntTile,
    Both<Signed, Modifiers<(ins OneOf<RoundingModeAttr, ["nearest_int_to_zero"]>:$rounding_mode,
                                Since<4, UnitAttr>:$saturating),
                           RoundingFormat<"NearestIntToZero">.s # "(`saturating` $saturating^)?">>>;

def CudaTile_IToFOp : ValueConversion<"itof", 59, "Converts integers to floats",
                                      IntTile, AnyFloatTile, Both<Signed, Rounded<Directed>>>;

def CudaTile_BitcastOp : Conversion<"bitcast", 9, "Reads each element as another type of its width",
                                    NumberTile, NumberTile>;

def CudaTile_IntToPtrOp : Conversion<"int_to_ptr", 51, "Makes pointers from addresses",
                                     I64Tile, PointerTile>;

def CudaTile_PtrToIntOp : Conversion<"ptr_to_int", 86, "Takes the addresses of pointers",
                                     PointerTile, I64Tile>;

def CudaTile_PtrToPtrOp : Conversion<"ptr_to_ptr", 87, "Changes the type pointed to",
                                     PointerTile, PointerTile>;

let since = 3 in {
def CudaTile_PackOp : Conversion<"pack", 111, "Gives the bytes of a 1-D tile",
                                 AnyNumberTile, ByteTile>;

def CudaTile_UnpackOp : Conversion<"unpack", 112, "Makes a 1-D tile from its bytes",
                                   ByteTile, AnyNumberTile>;
}
