// tilec's C API, which extends MLIR's. A function that fails says why in a
// diagnostic of the context.

#ifndef TILEC_C_TILEC_H
#define TILEC_C_TILEC_H

#include "mlir-c/IR.h"
#include "tilec-c/CudaTile.h"

#ifdef __cplusplus
extern "C" {
#endif

//===- Registration -------------------------------------------------------===//

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(CudaTile, cuda_tile);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(TileGpu, tile_gpu);

/// Adds both dialects.
MLIR_CAPI_EXPORTED void tilecRegisterDialects(MlirDialectRegistry registry);

/// Lets `mlirParsePassPipeline` name tilec's passes. It may be called again.
MLIR_CAPI_EXPORTED void tilecRegisterPasses(void);

//===- Reading and writing ------------------------------------------------===//

/// Reads and verifies Tile IR bytecode, or MLIR as text or bytecode, and loads
/// the dialects for that. Errors call the source `name`. Null on failure.
MLIR_CAPI_EXPORTED MlirModule tilecModuleRead(MlirContext context,
                                              MlirStringRef source,
                                              MlirStringRef name);

/// Verifies a `cuda_tile.module`, or the only one in a `builtin.module`, and
/// gives it to `callback` as Tile IR bytecode, in one piece. `version` is such
/// as "13.1", or empty for the newest.
MLIR_CAPI_EXPORTED MlirLogicalResult
tilecWriteBytecode(MlirOperation module, MlirStringRef version,
                   MlirStringCallback callback, void *userData);

//===- Compiling ----------------------------------------------------------===//

typedef enum {
  /// Machine code, which needs `ptxas`.
  TilecEmitCubin,
  TilecEmitPtx,
  TilecEmitLlvm,
} TilecEmit;

typedef struct {
  /// Such as "sm_90".
  MlirStringRef gpuName;
  TilecEmit emit;
  /// From 0, which compiles fastest, to 3, which gives the fastest kernels.
  uint8_t optLevel;
  /// Whether machine code maps back to the source lines that the IR names.
  bool lineInfo;
} TilecCompileOptions;

typedef struct TilecCompiled TilecCompiled;

/// A cubin for sm_80 at level 3, without line information.
MLIR_CAPI_EXPORTED TilecCompileOptions tilecCompileOptionsGetDefault(void);

/// Verifies and compiles a `cuda_tile.module`, or all those in a
/// `builtin.module`. `module` is left as it was. NULL `options` are the
/// defaults. The result is NULL on failure.
MLIR_CAPI_EXPORTED TilecCompiled *
tilecCompile(MlirOperation module, const TilecCompileOptions *options);

/// A zero follows the bytes. They last as long as `compiled`.
MLIR_CAPI_EXPORTED MlirStringRef
tilecCompiledGetBytes(const TilecCompiled *compiled);

MLIR_CAPI_EXPORTED intptr_t
tilecCompiledGetNumKernels(const TilecCompiled *compiled);

/// Empty for a position past the last kernel.
MLIR_CAPI_EXPORTED MlirStringRef
tilecCompiledGetKernelName(const TilecCompiled *compiled, intptr_t position);

/// The threads, all along x, that the kernel must be launched with.
MLIR_CAPI_EXPORTED uint32_t
tilecCompiledGetBlockSize(const TilecCompiled *compiled, intptr_t position);

/// Takes NULL too.
MLIR_CAPI_EXPORTED void tilecCompiledDestroy(TilecCompiled *compiled);

#ifdef __cplusplus
}
#endif

#endif
