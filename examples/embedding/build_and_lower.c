// Builds a kernel that stores its second parameter through its first. Then
// takes it through bytecode, compiles it, and lowers it with a pass manager.

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/Pass.h"
#include "tilec-c/Tilec.h"
#include <stdio.h>
#include <stdlib.h>

#define TEXT mlirStringRefCreateFromCString

// MLIR has printed the reason as a diagnostic.
static void require(bool succeeded) {
  if (!succeeded)
    exit(1);
}

static void set(MlirOperationState *op, const char *name, MlirAttribute value) {
  MlirContext context = mlirAttributeGetContext(value);
  MlirNamedAttribute named =
      mlirNamedAttributeGet(mlirIdentifierGet(context, TEXT(name)), value);
  mlirOperationStateAddAttributes(op, 1, &named);
}

// An op with a name and one block.
static MlirOperationState symbol(const char *kind, const char *name,
                                 MlirBlock block, MlirLocation here) {
  MlirOperationState op = mlirOperationStateGet(TEXT(kind), here);
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, block);
  mlirOperationStateAddOwnedRegions(&op, 1, &region);
  set(&op, "sym_name",
      mlirStringAttrGet(mlirLocationGetContext(here), TEXT(name)));
  return op;
}

static void append(MlirBlock block, MlirOperationState op) {
  mlirBlockAppendOwnedOperation(block, mlirOperationCreate(&op));
}

static MlirModule build(MlirContext context) {
  MlirLocation here =
      mlirLocationFileLineColGet(context, TEXT(__FILE__), __LINE__, 1);
  MlirType f32 = mlirF32TypeGet(context);
  MlirType pointer = mlirCudaTilePointerTypeGet(context, f32, NULL);
  MlirType token = mlirCudaTileTokenTypeGet(context);
  MlirType parameters[] = {mlirCudaTileTileTypeGet(context, 0, NULL, pointer),
                           mlirCudaTileTileTypeGet(context, 0, NULL, f32)};

  MlirBlock body = mlirBlockCreate(2, parameters, (MlirLocation[]){here, here});
  MlirValue operands[] = {mlirBlockGetArgument(body, 0),
                          mlirBlockGetArgument(body, 1)};
  MlirOperationState store =
      mlirOperationStateGet(TEXT("cuda_tile.store_ptr_tko"), here);
  mlirOperationStateAddOperands(&store, 2, operands);
  mlirOperationStateAddResults(&store, 1, &token);
  set(&store, "memory_ordering_semantics",
      mlirCudaTileMemoryOrderingSemanticsAttrGet(
          context, MlirCudaTileMemoryOrderingSemanticsWeak));
  // A destination and a value, but no mask or token.
  set(&store, "operandSegmentSizes",
      mlirDenseI32ArrayGet(context, 4, (int32_t[]){1, 1, 0, 0}));
  append(body, store);
  append(body, mlirOperationStateGet(TEXT("cuda_tile.return"), here));

  MlirOperationState entry = symbol("cuda_tile.entry", "put", body, here);
  set(&entry, "function_type",
      mlirTypeAttrGet(mlirFunctionTypeGet(context, 2, parameters, 0, NULL)));
  MlirBlock members = mlirBlockCreate(0, NULL, NULL);
  append(members, entry);
  MlirModule module = mlirModuleCreateEmpty(here);
  append(mlirModuleGetBody(module),
         symbol("cuda_tile.module", "kernels", members, here));
  return module;
}

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

static void compileBytecode(MlirStringRef bytecode, void *context) {
  MlirModule module =
      tilecModuleRead(*(MlirContext *)context, bytecode, TEXT("put.tilebc"));
  require(!mlirModuleIsNull(module));
  TilecCompileOptions options = tilecCompileOptionsGetDefault();
  options.gpuName = TEXT("sm_90");
  options.emit = TilecEmitPtx;
  TilecCompiled *ptx = tilecCompile(mlirModuleGetOperation(module), &options);
  require(ptx);
  printf("Blocks of %u threads run:\n", tilecCompiledGetBlockSize(ptx, 0));
  print(tilecCompiledGetBytes(ptx), stdout);
  tilecCompiledDestroy(ptx);
  mlirModuleDestroy(module);
}

static void lower(MlirContext context, MlirOperation module) {
  tilecRegisterPasses();
  MlirPassManager passes = mlirPassManagerCreate(context);
  require(mlirLogicalResultIsSuccess(mlirParsePassPipeline(
      mlirPassManagerGetAsOpPassManager(passes),
      TEXT("builtin.module(lower-to-nvvm{gpu-name=sm_90})"), print, stderr)));
  require(mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, module)));
  mlirPassManagerDestroy(passes);
}

int main(void) {
  MlirContext context = mlirContextCreate();
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__cuda_tile__(), context);
  MlirModule module = build(context);
  MlirOperation op = mlirModuleGetOperation(module);
  require(mlirOperationVerify(op));

  require(mlirLogicalResultIsSuccess(
      tilecWriteBytecode(op, TEXT("13.1"), compileBytecode, &context)));
  lower(context, op);
  mlirOperationPrint(op, print, stdout);

  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
