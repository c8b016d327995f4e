# The C++ side of the dialects. `build/main.rs` builds it, and links it with MLIR's static libraries.
cmake_minimum_required(VERSION 3.20)
project(tilec-glue LANGUAGES CXX)

set(MLIR_PREFIX /usr/lib/llvm-22 CACHE PATH "Where LLVM and MLIR 22 are installed")
find_program(MLIR_TABLEGEN mlir-tblgen HINTS ${MLIR_PREFIX}/bin REQUIRED)

file(GLOB definitions CONFIGURE_DEPENDS tablegen/*.td)
file(GLOB sources CONFIGURE_DEPENDS glue/*.cpp)

# Expands one part of a dialect into NAME.h.inc and NAME.cpp.inc.
function(expand dialect part generator)
  set(extensions h cpp)
  set(kinds decls defs)
  foreach(extension kind IN ZIP_LISTS extensions kinds)
    set(output ${dialect}${part}.${extension}.inc)
    add_custom_command(OUTPUT ${output} DEPENDS ${definitions}
      COMMAND ${MLIR_TABLEGEN} -gen-${generator}-${kind} ${ARGN} --write-if-changed -o ${output}
              -I ${MLIR_PREFIX}/include -I ${CMAKE_CURRENT_SOURCE_DIR}/tablegen
              ${CMAKE_CURRENT_SOURCE_DIR}/tablegen/${dialect}.td)
    target_sources(tilec-glue PRIVATE ${output})
  endforeach()
endfunction()

# A plain library: MLIR's own CMake targets would bring in the shared libLLVM.
add_library(tilec-glue STATIC ${sources})
target_compile_features(tilec-glue PRIVATE cxx_std_17)
target_compile_definitions(tilec-glue PRIVATE NDEBUG)
target_compile_options(tilec-glue PRIVATE -O1 -g0 -fno-exceptions)
target_include_directories(tilec-glue SYSTEM PRIVATE ${MLIR_PREFIX}/include ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(tilec-glue PROPERTIES POSITION_INDEPENDENT_CODE ON)

expand(CudaTile Dialect dialect -dialect=cuda_tile)
expand(CudaTile Enums enum)
expand(CudaTile Attributes attrdef -attrdefs-dialect=cuda_tile)
expand(CudaTile Types typedef -typedefs-dialect=cuda_tile)
expand(CudaTile Ops op)
expand(TileGpu Dialect dialect -dialect=tile_gpu)
expand(TileGpu Types typedef -typedefs-dialect=tile_gpu)
expand(TileGpu Ops op)

install(TARGETS tilec-glue)
