// The text of ops with regions.

#include "Ops.h"

using namespace mlir;
using namespace mlir::cuda_tile;

namespace {

using Argument = OpAsmParser::Argument;

/// A region that ends in an empty `Exit` unless it names its own terminator.
template <typename Exit>
ParseResult parseBody(OpAsmParser &parser, Region &region,
                      ArrayRef<Argument> parameters = {}) {
  if (parser.parseRegion(region, parameters))
    return failure();
  Block &block = region.empty() ? region.emplaceBlock() : region.back();
  if (block.empty() || !block.back().hasTrait<OpTrait::IsTerminator>()) {
    OpBuilder builder(parser.getContext());
    builder.setInsertionPointToEnd(&block);
    Exit::create(builder, parser.getEncodedSourceLoc(parser.getNameLoc()),
                 ValueRange());
  }
  return success();
}

template <typename Exit>
void printBody(OpAsmPrinter &printer, Region &region) {
  Operation &last = region.front().back();
  bool isImplied =
      isa<Exit>(last) && last.getNumOperands() == 0 && last.getAttrs().empty();
  printer.printRegion(region, /*printEntryBlockArgs=*/false, !isImplied);
}

ParseResult parseParameters(OpAsmParser &parser,
                            SmallVectorImpl<Argument> &parameters) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
    Argument &parameter = parameters.emplace_back();
    NamedAttrList attributes;
    bool failed =
        parser.parseOperand(parameter.ssaName, /*allowResultNumber=*/false) ||
        parser.parseColon() || parseTileType(parser, parameter.type) ||
        parser.parseOptionalAttrDict(attributes) ||
        parser.parseOptionalLocationSpecifier(parameter.sourceLoc);
    parameter.attrs = attributes.getDictionary(parser.getContext());
    return failure(failed);
  });
}

void printParameters(OpAsmPrinter &printer, Region &region,
                     ArrayAttr attributes = {}) {
  printer << '(';
  llvm::interleaveComma(
      region.getArguments(), printer, [&](BlockArgument parameter) {
        printer << parameter << ": ";
        printTileType(printer, parameter.getType());
        if (attributes)
          printer.printOptionalAttrDict(
              cast<DictionaryAttr>(attributes[parameter.getArgNumber()])
                  .getValue());
      });
  printer << ')';
}

void printDiscardable(OpAsmPrinter &printer, Operation *op) {
  printer.printOptionalAttrDictWithKeyword(
      op->getDiscardableAttrDictionary().getValue());
  printer << ' ';
}

/// `-> type` or `-> (type, ...)`, or nothing.
ParseResult parseResults(OpAsmParser &parser, SmallVectorImpl<Type> &types) {
  if (failed(parser.parseOptionalArrow()))
    return success();
  if (failed(parser.parseOptionalLParen()))
    return parseTileType(parser, types);
  if (succeeded(parser.parseOptionalRParen()))
    return success();
  return failure(parseTileType(parser, types) || parser.parseRParen());
}

template <typename Function>
ParseResult parseFunction(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<typename Function::Properties>();
  SmallVector<Argument> parameters;
  SmallVector<Type> inputs, results;
  if (parser.parseSymbolName(properties.sym_name) ||
      parseParameters(parser, parameters) || parseResults(parser, results))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("optimization_hints")) &&
      (parser.parseEqual() ||
       parser.parseCustomAttributeWithFallback(properties.optimization_hints)))
    return failure();

  SmallVector<Attribute> attributes;
  for (Argument &parameter : parameters) {
    inputs.push_back(parameter.type);
    attributes.push_back(parameter.attrs);
  }
  Builder &builder = parser.getBuilder();
  properties.function_type =
      TypeAttr::get(builder.getFunctionType(inputs, results));
  if (llvm::any_of(parameters, [](Argument &parameter) {
        return !parameter.attrs.empty();
      }))
    properties.arg_attrs = builder.getArrayAttr(attributes);
  return failure(parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parseBody<ReturnOp>(parser, *state.addRegion(), parameters) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

template <typename Function>
void printFunction(OpAsmPrinter &printer, Function function) {
  printer << ' ';
  printer.printSymbolName(function.getSymName());
  printParameters(printer, function.getBody(), function.getArgAttrsAttr());
  if (ArrayRef<Type> results = function.getFunctionType().getResults();
      !results.empty()) {
    printer << (results.size() == 1 ? " -> " : " -> (");
    printTileType(printer, function, results);
    printer << (results.size() == 1 ? "" : ")");
  }
  if (OptimizationHintsAttr hints = function.getOptimizationHintsAttr();
      hints && !hints.getValue().empty()) {
    printer << " optimization_hints=";
    hints.print(printer);
  }
  printDiscardable(printer, function);
  printer.printRegion(function.getBody(), /*printEntryBlockArgs=*/false);
}

/// The values that a loop carries: `iter_values(%name = %initial, ...)`.
struct Carried {
  SmallVector<Argument> parameters;
  SmallVector<Operand> initial;

  ParseResult parse(OpAsmParser &parser) {
    return failure(succeeded(parser.parseOptionalKeyword("iter_values")) &&
                   parser.parseAssignmentList(parameters, initial));
  }

  /// Parses the rest of the loop, whose body may take a `counter` first.
  ParseResult finish(OpAsmParser &parser, OperationState &state,
                     ArrayRef<Type> types, ArrayRef<Argument> counter = {}) {
    if (types.size() != initial.size())
      return parser.emitError(parser.getNameLoc())
             << "carries " << initial.size() << " values but states "
             << types.size() << " types";
    for (auto [parameter, type] : llvm::zip(parameters, types))
      parameter.type = type;
    parameters.insert(parameters.begin(), counter.begin(), counter.end());
    return failure(
        parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
        parseBody<ContinueOp>(parser, *state.addRegion(), parameters) ||
        parser.parseOptionalAttrDict(state.attributes) ||
        parser.resolveOperands(initial, types, parser.getNameLoc(),
                               state.operands));
  }
};

void printCarried(OpAsmPrinter &printer, ValueRange parameters,
                  ValueRange initial) {
  printer << " iter_values(";
  llvm::interleaveComma(
      llvm::zip(parameters, initial), printer, [&](auto pair) {
        printer << std::get<0>(pair) << " = " << std::get<1>(pair);
      });
  printer << ')';
}

} // namespace

ParseResult EntryOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<EntryOp>(parser, state);
}

void EntryOp::print(OpAsmPrinter &printer) { printFunction(printer, *this); }

ParseResult TestingFuncOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<TestingFuncOp>(parser, state);
}

void TestingFuncOp::print(OpAsmPrinter &printer) {
  printFunction(printer, *this);
}

ParseResult cuda_tile::parseBranch(OpAsmParser &parser, Region &region) {
  return parseBody<YieldOp>(parser, region);
}

void cuda_tile::printBranch(OpAsmPrinter &printer, Operation *,
                            Region &region) {
  printBody<YieldOp>(printer, region);
}

ParseResult cuda_tile::parseCombiner(OpAsmParser &parser, Region &region) {
  SmallVector<Argument> parameters;
  return failure(parseParameters(parser, parameters) ||
                 parser.parseRegion(region, parameters));
}

void cuda_tile::printCombiner(OpAsmPrinter &printer, Operation *,
                              Region &region) {
  printer.printNewline();
  printParameters(printer, region);
  printer << ' ';
  printer.printRegion(region, /*printEntryBlockArgs=*/false);
}

void ReduceOp::getAsmBlockArgumentNames(Region &region,
                                        OpAsmSetValueNameFn setName) {
  for (auto [index, parameter] : llvm::enumerate(region.getArguments()))
    setName(parameter,
            (index % 2 ? "reduce_rhs" : "reduce_lhs") +
                (getNumOperands() > 1 ? std::to_string(index / 2) : ""));
}

ParseResult ForOp::parse(OpAsmParser &parser, OperationState &state) {
  if (succeeded(parser.parseOptionalKeyword("unsigned")))
    state.getOrAddProperties<Properties>().unsignedCmp =
        parser.getBuilder().getUnitAttr();
  Argument counter;
  Operand range[3];
  Carried carried;
  if (parser.parseArgument(counter) || parser.parseKeyword("in") ||
      parser.parseLParen() || parser.parseOperand(range[0]) ||
      parser.parseKeyword("to") || parser.parseOperand(range[1]) ||
      parser.parseComma() || parser.parseKeyword("step") ||
      parser.parseOperand(range[2]) || parser.parseRParen() ||
      parser.parseColon() || parseTileType(parser, counter.type) ||
      parser.resolveOperands(range, counter.type, state.operands) ||
      carried.parse(parser) || parseResults(parser, state.types))
    return failure();
  return carried.finish(parser, state, state.types, counter);
}

void ForOp::print(OpAsmPrinter &printer) {
  ValueRange parameters = getRegion().getArguments();
  printer << (getUnsignedCmp() ? " unsigned " : " ") << parameters.front()
          << " in (" << getLowerBound() << " to " << getUpperBound()
          << ", step " << getStep() << ") : ";
  printTileType(printer, getStep().getType());
  if (!getInitValues().empty()) {
    printCarried(printer, parameters.drop_front(), getInitValues());
    printer << " -> (";
    printTileType(printer, *this, getResultTypes());
    printer << ')';
  }
  printDiscardable(printer, *this);
  printBody<ContinueOp>(printer, getRegion());
}

void ForOp::getAsmBlockArgumentNames(Region &region,
                                     OpAsmSetValueNameFn setName) {
  for (auto [index, parameter] : llvm::enumerate(region.getArguments()))
    setName(parameter,
            index ? "iterArg" + std::to_string(index - 1) : "loopIdx");
}

// The types after the colon are those carried, or the results' if none are.
ParseResult LoopOp::parse(OpAsmParser &parser, OperationState &state) {
  Carried carried;
  SmallVector<Type, 4> types;
  if (carried.parse(parser) ||
      (succeeded(parser.parseOptionalColon()) &&
       parseTileType(parser, carried.initial.empty() ? state.types : types)))
    return failure();
  return failure(parseResults(parser, state.types) ||
                 carried.finish(parser, state, types));
}

void LoopOp::print(OpAsmPrinter &printer) {
  if (!getInitValues().empty()) {
    printCarried(printer, getRegion().getArguments(), getInitValues());
    printer << " : ";
    printTileType(printer, *this, getOperandTypes());
  }
  if (getNumResults()) {
    printer << (getInitValues().empty() ? " : " : " -> ");
    printTileType(printer, *this, getResultTypes());
  }
  printDiscardable(printer, *this);
  printBody<ContinueOp>(printer, getRegion());
}
