// The `cuda_tile` dialect and the classes that its ops are made from.

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/RegionKindInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/LoopLikeInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def CudaTile_Dialect : Dialect {
  let name = "cuda_tile";
  let cppNamespace = "::mlir::cuda_tile";
  let summary = "CUDA Tile IR 13.1 to 13.5";
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    Type parseType(DialectAsmParser &parser) const override;
    void printType(Type type, DialectAsmPrinter &printer) const override;
    std::optional<ParseOpHook> getParseOperationHook(StringRef name) const override;
    void registerOps();

    // How a bad optimization hint is reported, if at all.
    std::optional<DiagnosticSeverity> hintSeverity;

    // A name that parses as whatever op `readExternal` describes. It lets a module
    // from Tile IR bytecode into a driver that reads only text.
    static constexpr StringLiteral kExternal = "cuda_tile.$external";
    std::function<ParseResult(OperationState &)> readExternal;
  }];
}

// An op that bytecode writes as `number`. Its encoding follows from its fields:
// see `src/bytecode/format.rs`.
class TileOp<string mnemonic, int number, string text, list<Trait> traits = []>
    : Op<CudaTile_Dialect, mnemonic, traits> {
  int opcode = number;
  // The op came with Tile IR 13.`since`.
  int since = 1;
  // What the printer calls the first result, in an op with `NamesResult`.
  string resultName = "";
  code definitions = "";

  let summary = text;
  let hasVerifier = 1;
  let extraClassDefinition = definitions # [{
    LogicalResult $cppClass::verify() { return verifyInRust(*this); }
  }] # !if(!empty(resultName), "", [{
    void $cppClass::getAsmResultNames(OpAsmSetValueNameFn setName) {
      if ((*this)->getNumResults())
        setName((*this)->getResult(0), "}] # resultName # [{");
    }
  }]);
}

// A field that came with Tile IR 13.`minor`, later than its op.
class Since<int minor, Constraint kind> : Arg<kind> {
  int since = minor;
}

// An enum attribute of which an op takes only some keywords.
class OneOf<Constraint kind, list<string> keywords, int minor = 1>
    : Since<minor, kind> {
  list<string> allowed = keywords;
}

defvar NamesResult =
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>;

// Lets the ops in a region leave out `cuda_tile.`.
defvar DefaultDialect = [{
  static StringRef getDefaultDialect() { return "cuda_tile"; }
}];

// The format of a field's type, which leaves out `!cuda_tile.`.
class Ty<string name> {
  string s = " custom<TileType>(type($" # name # ")) ";
}
