// The whole `cuda_tile` dialect. Each file builds on those above it.

include "Dialect.td"
include "Attributes.td"
include "Types.td"
include "ArithmeticOps.td"
include "ConversionOps.td"
include "ShapeOps.td"
include "ControlFlowOps.td"
include "MemoryOps.td"
include "ViewOps.td"
