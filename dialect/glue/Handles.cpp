// The handles through which MLIR's C API registers and loads a dialect.

#include "Types.h"
#include "mlir/CAPI/Registration.h"

// The C library exports them from Rust, under the dialects' own names.
extern "C" {
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(CudaTile, tilec_cuda_tile,
                                      mlir::cuda_tile::CudaTileDialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(TileGpu, tilec_tile_gpu,
                                      mlir::tile_gpu::TileGpuDialect)
}
