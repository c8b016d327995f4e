# The C++ side of the TOSA checker, which `build.rs` builds.
cmake_minimum_required(VERSION 3.20)
project(tilec-tosa-glue LANGUAGES CXX)

set(MLIR_PREFIX /usr/lib/llvm-22 CACHE PATH "Where LLVM and MLIR 22 are installed")
find_program(MLIR_TABLEGEN mlir-tblgen HINTS ${MLIR_PREFIX}/bin REQUIRED)

add_library(tilec-tosa-glue STATIC glue/Availability.cpp glue/Extension.cpp glue/Newer.cpp)
target_compile_features(tilec-tosa-glue PRIVATE cxx_std_17)
target_compile_definitions(tilec-tosa-glue PRIVATE NDEBUG)
target_compile_options(tilec-tosa-glue PRIVATE -O1 -g0 -fno-exceptions)
target_include_directories(tilec-tosa-glue PRIVATE ../dialect/glue)
target_include_directories(tilec-tosa-glue SYSTEM PRIVATE ${MLIR_PREFIX}/include ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(tilec-tosa-glue PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Upstream keeps private the constructor of its dialect, and the cloning of a pass.
set_source_files_properties(glue/Extension.cpp glue/Newer.cpp PROPERTIES COMPILE_OPTIONS -fno-access-control)

set(definitions ${CMAKE_CURRENT_SOURCE_DIR}/tablegen/Dialect.td)
foreach(part dialect-decls dialect-defs enum-decls enum-defs attrdef-decls attrdef-defs)
  add_custom_command(OUTPUT ${part}.inc DEPENDS ${definitions}
    COMMAND ${MLIR_TABLEGEN} -gen-${part} --write-if-changed -o ${part}.inc -I ${MLIR_PREFIX}/include ${definitions})
  target_sources(tilec-tosa-glue PRIVATE ${part}.inc)
endforeach()

install(TARGETS tilec-tosa-glue)
