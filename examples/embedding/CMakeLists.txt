# A project that uses an installed tilec:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/build-and-lower
cmake_minimum_required(VERSION 3.20)
project(embedding LANGUAGES C)

find_package(tilec 0.1 REQUIRED)

add_executable(build-and-lower build_and_lower.c)
target_link_libraries(build-and-lower PRIVATE tilec::c)

# Stock mlir-opt, with the library as its plugin, lowers the kernel and the host code of launch.mlir.
string(JOIN "," passes "lower-to-nvvm{gpu-name=sm_90}" gpu-to-llvm reconcile-unrealized-casts
  "gpu-module-to-binary{format=isa}")
add_custom_command(OUTPUT launch.ll BYPRODUCTS lowered.mlir DEPENDS launch.mlir VERBATIM
  COMMAND ${tilec_MLIR_PREFIX}/bin/mlir-opt --load-dialect-plugin=$<TARGET_FILE:tilec::c>
          "--pass-pipeline=builtin.module(${passes})" ${PROJECT_SOURCE_DIR}/launch.mlir -o lowered.mlir
  COMMAND ${tilec_MLIR_PREFIX}/bin/mlir-translate --mlir-to-llvmir lowered.mlir -o launch.ll)
add_custom_target(launch ALL DEPENDS launch.ll)
