// RUN: tile-opt %s | tile-opt | FileCheck %s

// The dialects of host code parse beside kernels.

// CHECK: func.func @host
// CHECK: scf.for
// CHECK: memref.store
// CHECK: gpu.barrier
// CHECK: cf.br
func.func @host(%buffer: memref<4xi32>, %n: index) {
  %one = arith.constant 1 : index
  scf.for %i = %one to %n step %one {
    %thread = nvvm.read.ptx.sreg.tid.x : i32
    %twice = llvm.add %thread, %thread : i32
    memref.store %twice, %buffer[%i] : memref<4xi32>
    gpu.barrier
  }
  cf.br ^done
^done:
  return
}

// CHECK: entry @kernel() attributes {tile_gpu.warps = 4 : i64} {
cuda_tile.module @kernels {
  entry @kernel() attributes {tile_gpu.warps = 4} {}
}
