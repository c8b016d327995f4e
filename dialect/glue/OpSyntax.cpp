// The text of ops without regions, where a declarative format falls short.

#include "Ops.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::cuda_tile;

ParseResult cuda_tile::parseTileType(OpAsmParser &parser,
                                     SmallVectorImpl<Type> &types) {
  return parser.parseCommaSeparatedList(
      [&] { return parseTileType(parser, types.emplace_back()); });
}

void cuda_tile::printTileType(OpAsmPrinter &printer, Operation *, Type type) {
  printTileType(printer, type);
}

void cuda_tile::printTileType(OpAsmPrinter &printer, Operation *,
                              TypeRange types) {
  llvm::interleaveComma(types, printer,
                        [&](Type type) { printTileType(printer, type); });
}

ParseResult cuda_tile::parseRounding(OpAsmParser &parser,
                                     RoundingModeAttr &mode,
                                     RoundingMode usual) {
  if (succeeded(parser.parseOptionalKeyword("rounding")))
    return failure(parser.parseLess() || parseEnumKeyword(parser, mode) ||
                   parser.parseGreater());
  mode = RoundingModeAttr::get(parser.getContext(), usual);
  return success();
}

void cuda_tile::printRounding(OpAsmPrinter &printer, Operation *,
                              RoundingModeAttr mode, RoundingMode usual) {
  if (mode && mode.getValue() != usual)
    printer << "rounding<" << stringifyEnum(mode.getValue()) << '>';
}

ParseResult cuda_tile::parseVisibility(OpAsmParser &parser,
                                       SymbolVisibilityAttr &visibility) {
  StringRef keyword = "public";
  (void)parser.parseOptionalKeyword(&keyword, {"public", "private"});
  visibility = SymbolVisibilityAttr::get(parser.getContext(),
                                         *symbolizeSymbolVisibility(keyword));
  return success();
}

void cuda_tile::printVisibility(OpAsmPrinter &printer, Operation *,
                                SymbolVisibilityAttr visibility) {
  if (visibility && visibility.getValue() != SymbolVisibility::Public)
    printer << stringifyEnum(visibility.getValue());
}

ParseResult cuda_tile::parsePredicate(OpAsmParser &parser,
                                      Attribute &predicate) {
  if (succeeded(parser.parseOptionalKeyword(DivByAttr::getMnemonic())))
    predicate = DivByAttr::parse(parser, {});
  else if (succeeded(
               parser.parseOptionalKeyword(SameElementsAttr::getMnemonic())))
    predicate = SameElementsAttr::parse(parser, {});
  else if (succeeded(parser.parseOptionalKeyword(BoundedAttr::getMnemonic())))
    predicate = BoundedAttr::parse(parser, {});
  else
    return parser.parseAttribute(predicate);
  return success(bool(predicate));
}

void cuda_tile::printPredicate(OpAsmPrinter &printer, Operation *,
                               Attribute predicate) {
  TypeSwitch<Attribute>(predicate)
      .Case<DivByAttr, SameElementsAttr, BoundedAttr>([&](auto known) {
        printer << known.getMnemonic();
        known.print(printer);
      });
}

ParseResult cuda_tile::parseTiledView(OpAsmParser &parser, Type &tensor,
                                      Type &view) {
  SMLoc place = parser.getCurrentLocation();
  if (parseTileType(parser, view))
    return failure();
  tensor = tensorOfView(view);
  return tensor
             ? success()
             : parser.emitError(place, "gives a view of tiles, not ") << view;
}

void cuda_tile::printTiledView(OpAsmPrinter &printer, Operation *, Type,
                               Type view) {
  printTileType(printer, view);
}

ParseResult cuda_tile::parseExtentTypes(OpAsmParser &parser, Type view,
                                        SmallVectorImpl<Type> &types) {
  auto tensor = isa<TensorViewType>(view) ? cast<TensorViewType>(view)
                                          : tensorOfView(view);
  if (!tensor)
    return parser.emitError(parser.getNameLoc(), "takes a view, not ") << view;
  if (parseTileType(parser, types))
    return failure();
  if (types.size() == 1)
    types.assign(tensor.getShape().size(), Type(types.front()));
  return success();
}

void cuda_tile::printExtentTypes(OpAsmPrinter &printer, Operation *op, Type,
                                 TypeRange types) {
  if (types.empty())
    printer << "tile<i32>";
  else
    printTileType(printer, op,
                  llvm::all_equal(types) ? types.take_front() : types);
}

ParseResult cuda_tile::parseIndexTypes(OpAsmParser &parser,
                                       ArrayRef<Operand> indices,
                                       SmallVectorImpl<Type> &types,
                                       Type &token) {
  if (succeeded(parser.parseOptionalComma()) && parseTileType(parser, types))
    return failure();
  if (!types.empty() && isa<TokenType>(types.back()))
    token = types.pop_back_val();
  if (types.size() == 1)
    types.assign(indices.size(), Type(types.front()));
  return success();
}

ParseResult cuda_tile::parseIndexTypes(OpAsmParser &parser,
                                       ArrayRef<Operand> indices,
                                       SmallVectorImpl<Type> &types) {
  Type token;
  if (parseIndexTypes(parser, indices, types, token))
    return failure();
  return token ? parser.emitError(parser.getNameLoc(),
                                  "takes no token as an index")
               : success();
}

void cuda_tile::printIndexTypes(OpAsmPrinter &printer, Operation *,
                                OperandRange, TypeRange types, Type token) {
  for (Type type : llvm::all_equal(types) ? types.take_front() : types) {
    printer << ", ";
    printTileType(printer, type);
  }
  if (token)
    printer << ", token";
}

std::optional<Dialect::ParseOpHook>
CudaTileDialect::getParseOperationHook(StringRef name) const {
  static constexpr auto parsePow = [](OpAsmParser &parser,
                                      OperationState &state) {
    state.name = OperationName(PowOp::getOperationName(), parser.getContext());
    return PowOp::parse(parser, state);
  };
  static constexpr auto parseExternal = [](OpAsmParser &parser,
                                           OperationState &state) {
    return parser.getContext()
        ->getLoadedDialect<CudaTileDialect>()
        ->readExternal(state);
  };
  // Tile IR 13.4 renamed `pow`.
  if (name == "cuda_tile.fpowf")
    return ParseOpHook(parsePow);
  if (name == kExternal && readExternal)
    return ParseOpHook(parseExternal);
  return std::nullopt;
}

void ConstantOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), nameOfConstant(getValue(), getType().getElement()));
}

// After the value that it is about, such as `assume_blockId_x`.
void AssumeOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  constexpr size_t kLongest = 64;
  std::string name = "assume";
  Value subject = getValue();
  for (; subject.getDefiningOp<AssumeOp>(); name += "_assume") {
    if (name.size() > kLongest)
      return setName(getResult(), name);
    subject = subject.getDefiningOp<AssumeOp>().getValue();
  }
  if (auto producer = subject.getDefiningOp<OpAsmOpInterface>())
    producer.getAsmResultNames([&](Value result, StringRef own) {
      if (result == subject)
        name += ("_" + own).str();
    });
  setName(getResult(), name);
}

// The operands after the pointers are a mask and a padding value. Where only
// one is written, its type says which: a mask is a tile of i1.
ParseResult LoadPtrTkoOp::parse(OpAsmParser &parser, OperationState &state) {
  MLIRContext *context = parser.getContext();
  Properties &properties = state.getOrAddProperties<Properties>();
  MemoryOrderingSemantics ordering;
  if (parseEnum(parser, ordering))
    return failure();
  properties.memory_ordering_semantics =
      MemoryOrderingSemanticsAttr::get(context, ordering);
  if (StringRef scope; succeeded(parser.parseOptionalKeyword(&scope))) {
    if (!symbolizeMemoryScope(scope))
      return parser.emitError(parser.getNameLoc())
             << "has no scope '" << scope << "'";
    properties.memory_scope =
        MemoryScopeAttr::get(context, *symbolizeMemoryScope(scope));
  }

  SmallVector<Operand> operands, token;
  SmallVector<Type> types;
  if (parser.parseOperandList(operands))
    return failure();
  bool isOnlyPadding = succeeded(parser.parseOptionalKeyword("unmasked"));
  if (succeeded(parser.parseOptionalKeyword("token")) &&
      (parser.parseEqual() || parser.parseOperand(token.emplace_back())))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("optimization_hints")) &&
      (parser.parseEqual() ||
       parser.parseCustomAttributeWithFallback(properties.optimization_hints)))
    return failure();
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parseTileType(parser, types) || parser.parseArrow() ||
      parseTileType(parser, state.types) ||
      parser.resolveOperands(operands, types, parser.getNameLoc(),
                             state.operands) ||
      parser.resolveOperands(token, TokenType::get(context), state.operands))
    return failure();

  int count = operands.size();
  if (count == 2 && state.types.front() == types[1])
    isOnlyPadding |= !getElementTypeOrSelf(types[1]).isInteger(1);
  if (count > 3 || (isOnlyPadding && count != 2))
    return parser.emitError(
        parser.getNameLoc(),
        "takes pointers, then a mask, a padding value or both");
  properties.operandSegmentSizes = {1, count > 1 && !isOnlyPadding,
                                    count > 2 || isOnlyPadding,
                                    int(token.size())};
  return success();
}

void LoadPtrTkoOp::print(OpAsmPrinter &printer) {
  printer << ' ' << stringifyEnum(getMemoryOrderingSemantics());
  if (getMemoryScope())
    printer << ' ' << stringifyEnum(*getMemoryScope());
  OperandRange operands = getOperands().drop_back(getToken() ? 1 : 0);
  printer << ' ' << operands;
  if (getPaddingValue() && !getMask() &&
      getPaddingValue().getType().getElement().isInteger(1))
    printer << " unmasked";
  if (getToken())
    printer << " token=" << getToken();
  if (getOptimizationHintsAttr()) {
    printer << " optimization_hints = ";
    getOptimizationHintsAttr().print(printer);
  }
  printer.printOptionalAttrDict(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer << " : ";
  printTileType(printer, *this, operands.getTypes());
  printer << " -> ";
  printTileType(printer, *this, getResultTypes());
}

/// `name = [%a, 4]`, which has an operand wherever `extents` has a `?`.
static ParseResult parseMixed(OpAsmParser &parser, StringRef name,
                              SmallVectorImpl<Operand> &operands,
                              SmallVectorImpl<int64_t> &extents) {
  auto parseItem = [&]() -> ParseResult {
    Operand operand;
    OptionalParseResult parsed = parser.parseOptionalOperand(operand);
    if (!parsed.has_value())
      return parseSigned(parser, extents.emplace_back());
    operands.push_back(operand);
    extents.push_back(ShapedType::kDynamic);
    return *parsed;
  };
  return failure(
      parser.parseComma() || parser.parseKeyword(name) || parser.parseEqual() ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseItem));
}

static void printMixed(OpAsmPrinter &printer, StringRef name,
                       OperandRange operands, ArrayRef<int64_t> extents) {
  auto next = operands.begin();
  printer << ", " << name << " = [";
  llvm::interleaveComma(extents, printer, [&](int64_t extent) {
    if (ShapedType::isDynamic(extent))
      printer << *next++;
    else
      printer << extent;
  });
  printer << ']';
}

// Before an arrow stand the type of a pointer that has a kind, and the type of
// the extents and strides that are operands.
ParseResult MakeTensorViewOp::parse(OpAsmParser &parser,
                                    OperationState &state) {
  Operand base;
  SmallVector<Operand> dynamicShape, dynamicStrides;
  SmallVector<int64_t> shape, strides;
  SmallVector<Type> inputs, results;
  if (parser.parseOperand(base) ||
      parseMixed(parser, "shape", dynamicShape, shape) ||
      parseMixed(parser, "strides", dynamicStrides, strides) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parseTileType(parser, results))
    return failure();
  if (succeeded(parser.parseOptionalArrow())) {
    std::swap(inputs, results);
    if (parseTileType(parser, results))
      return failure();
  }

  SMLoc place = parser.getNameLoc();
  auto view = dyn_cast<TensorViewType>(results.front());
  if (!view || results.size() != 1)
    return parser.emitError(place, "gives one tensor_view");
  if (view.getShape() != ArrayRef(shape) ||
      view.getStrides() != ArrayRef(strides))
    return parser.emitError(place, "has a shape or strides that disagree with ")
           << view;
  MLIRContext *context = parser.getContext();
  Type pointer = TileType::get(
      context, {},
      PointerType::get(context, view.getElement(), view.getKind()));
  ArrayRef<Type> index = inputs;
  if (!index.empty() && isa<PointerType>(getElementTypeOrSelf(index.front())))
    pointer = index.consume_front();
  if (index.size() != size_t(!dynamicShape.empty() || !dynamicStrides.empty()))
    return parser.emitError(place, "states an index type if, and only if, an "
                                   "extent or stride is an operand");

  Type indexType = index.empty() ? Type() : index.front();
  state.addTypes(view);
  state.getOrAddProperties<Properties>().operandSegmentSizes = {
      1, int(dynamicShape.size()), int(dynamicStrides.size())};
  return failure(
      parser.resolveOperand(base, pointer, state.operands) ||
      parser.resolveOperands(dynamicShape, indexType, state.operands) ||
      parser.resolveOperands(dynamicStrides, indexType, state.operands));
}

void MakeTensorViewOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getBase();
  printMixed(printer, "shape", getDynamicShape(), getType().getShape());
  printMixed(printer, "strides", getDynamicStrides(), getType().getStrides());
  printer.printOptionalAttrDict(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer << " : ";
  bool statesPointer =
      getType().getKind() ||
      cast<PointerType>(getBase().getType().getElement()).getKind();
  TypeRange stated = TypeRange(getOperandTypes())
                         .take_front(2)
                         .drop_front(statesPointer ? 0 : 1);
  printTileType(printer, *this, stated);
  printer << (stated.empty() ? "" : " -> ");
  printTileType(printer, getType());
}
