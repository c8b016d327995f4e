// Each way in which a value crosses the C API, and each way to fail.

#undef NDEBUG
#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/Diagnostics.h"
#include "tilec-c/Tilec.h"
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define TEXT mlirStringRefCreateFromCString

static MlirContext context;
static char error[4096];

static void append(MlirStringRef text, void *unused) {
  size_t used = strlen(error);
  snprintf(error + used, sizeof error - used, "%.*s", (int)text.length,
           text.data);
}

static MlirLogicalResult keep(MlirDiagnostic diagnostic, void *unused) {
  mlirLocationPrint(mlirDiagnosticGetLocation(diagnostic), append, NULL);
  mlirDiagnosticPrint(diagnostic, append, NULL);
  return mlirLogicalResultSuccess();
}

static bool said(const char *part) {
  bool found = strstr(error, part);
  if (!found)
    fprintf(stderr, "said: %s\n", error);
  error[0] = 0;
  return found;
}

static void types(void) {
  MlirType f32 = mlirF32TypeGet(context);
  int64_t shape[] = {MLIR_CUDA_TILE_DYNAMIC, 64}, strides[] = {64, 1};
  int64_t tile[] = {8, 4}, axes[] = {0, 1}, odd[] = {3};
  MlirCudaTilePaddingValue padding = MlirCudaTilePaddingValueNan, found;
  MlirType tensor =
      mlirCudaTileTensorViewTypeGet(context, f32, 2, shape, 2, strides, NULL);
  MlirType view = mlirCudaTilePartitionViewTypeGet(context, 2, tile, tensor, 2,
                                                   axes, &padding);
  const char *text = "!cuda_tile.partition_view<tile=(8x4), padding_value = "
                     "nan, tensor_view<?x64xf32, strides=[64,1]>>";
  assert(mlirTypeEqual(view, mlirTypeParseGet(context, TEXT(text))));
  assert(mlirTypeIsACudaTilePartitionViewType(view));
  assert(!mlirTypeIsACudaTileTileType((MlirType){NULL}));
  assert(mlirTypeIsNull(mlirCudaTileTileTypeGetElement(view)));
  assert(!mlirTypeIsACudaTilePartitionViewType(tensor));
  assert(
      mlirTypeEqual(mlirCudaTilePartitionViewTypeGetTensorView(view), tensor));
  assert(mlirCudaTilePartitionViewTypeGetPaddingValue(view, &found));
  assert(found == padding);
  intptr_t rank;
  assert(mlirCudaTilePartitionViewTypeGetTileShape(view, &rank)[1] == 4);
  assert(rank == 2);

  assert(mlirTypeIsNull(mlirCudaTileTileTypeGet(context, 1, odd, f32)));
  assert(said("powers of two"));
  assert(mlirTypeIsNull(
      mlirCudaTilePartitionViewTypeGet(context, 2, tile, f32, 2, axes, NULL)));
  assert(said("tensor_view is null or of the wrong kind"));
  assert(mlirTypeIsNull(mlirCudaTilePointerTypeGet(context, (MlirType){}, 0)));
  assert(said("pointee is null"));
}

static void attributes(void) {
  int64_t low = -2, bound;
  MlirAttribute bounded = mlirCudaTileBoundedAttrGet(context, &low, NULL);
  assert(mlirCudaTileBoundedAttrGetLb(bounded, &bound) && bound == low);
  assert(!mlirCudaTileBoundedAttrGetUb(bounded, &bound));

  MlirAttribute zero =
      mlirCudaTileRoundingModeAttrGet(context, MlirCudaTileRoundingModeZero);
  assert(mlirAttributeEqual(
      zero, mlirAttributeParseGet(context, TEXT("#cuda_tile.rounding<zero>"))));
  assert(mlirCudaTileRoundingModeAttrGetValue(zero) ==
         MlirCudaTileRoundingModeZero);
  assert(!mlirAttributeIsACudaTileRoundingModeAttr(bounded));
  assert(mlirAttributeIsNull(mlirCudaTileRoundingModeAttrGet(context, 99)));
  assert(said("value is null or of the wrong kind"));
}

static void modules(void) {
  const char *source = "entry @a() { return }\nentry @b() { return }";
  assert(mlirModuleIsNull(
      tilecModuleRead(context, TEXT("\nentry @a() { iota }"), TEXT("bad"))));
  assert(said("\"bad\":2:"));
  MlirModule module = tilecModuleRead(context, TEXT(source), TEXT("good"));
  MlirOperation op = mlirModuleGetOperation(module);

  TilecCompileOptions options = tilecCompileOptionsGetDefault();
  assert(!tilecCompile((MlirOperation){NULL}, &options));
  TilecCompiled *cubin = tilecCompile(op, NULL);
  assert(!memcmp(tilecCompiledGetBytes(cubin).data, "\177ELF", 4));
  assert(tilecCompiledGetNumKernels(cubin) == 2);
  assert(mlirStringRefEqual(tilecCompiledGetKernelName(cubin, 1), TEXT("b")));
  tilecCompiledDestroy(cubin);

  options.emit = TilecEmitPtx;
  TilecCompiled *ptx = tilecCompile(
      mlirBlockGetFirstOperation(mlirModuleGetBody(module)), &options);
  MlirStringRef bytes = tilecCompiledGetBytes(ptx);
  assert(strlen(bytes.data) == bytes.length && strstr(bytes.data, "sm_80"));
  tilecCompiledDestroy(ptx);

  options.optLevel = 4;
  assert(!tilecCompile(op, &options) && said("levels are 0 to 3"));
  options.gpuName = TEXT("sm_1");
  assert(!tilecCompile(op, &options) && said("unknown GPU 'sm_1'"));
  assert(mlirLogicalResultIsFailure(
      tilecWriteBytecode(op, TEXT("12.0"), append, NULL)));
  assert(said("the versions are"));
  mlirModuleDestroy(module);

  source = "module { cuda_tile.module @m { entry @k() { return } } }\n"
           "cuda_tile.module @n { entry @k() { return } }";
  module = tilecModuleRead(context, TEXT(source), TEXT("twice"));
  assert(!tilecCompile(mlirModuleGetOperation(module), NULL));
  assert(said("\"twice\":2:23)another module already defines \"k\""));
  mlirModuleDestroy(module);
}

static void *compileAlone(void *unused) {
  const char *source =
      "entry @k(%p: tile<ptr<f32>>, %x: tile<f32>) { %y = sin %x : tile<f32> "
      "store_ptr_tko weak %p, %y : tile<ptr<f32>>, tile<f32> -> token return }";
  MlirContext own = mlirContextCreate();
  MlirModule module = tilecModuleRead(own, TEXT(source), TEXT("sine"));
  TilecCompileOptions options = tilecCompileOptionsGetDefault();
  options.emit = TilecEmitPtx;
  options.lineInfo = true;
  TilecCompiled *ptx = tilecCompile(mlirModuleGetOperation(module), &options);
  mlirModuleDestroy(module);
  mlirContextDestroy(own);
  return ptx;
}

static void threads(void) {
  pthread_t all[8];
  void *results[8];
  for (int i = 0; i < 8; i++)
    pthread_create(&all[i], NULL, compileAlone, NULL);
  for (int i = 0; i < 8; i++) {
    pthread_join(all[i], &results[i]);
    assert(results[i] && mlirStringRefEqual(tilecCompiledGetBytes(results[i]),
                                            tilecCompiledGetBytes(results[0])));
  }
  for (int i = 0; i < 8; i++)
    tilecCompiledDestroy(results[i]);
}

int main(void) {
  threads();
  context = mlirContextCreate();
  mlirContextAttachDiagnosticHandler(context, keep, NULL, NULL);
  types();
  attributes();
  modules();
  mlirContextDestroy(context);
  return 0;
}
