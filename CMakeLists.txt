# Builds the tools through cargo, into `release/` under the build folder. `check-tilec` runs the lit tests.
cmake_minimum_required(VERSION 3.20)
project(tilec LANGUAGES CXX)

# Cargo builds the C++ itself; this copy serves editors and `ninja tilec-glue`.
add_subdirectory(dialect EXCLUDE_FROM_ALL)

find_program(CARGO cargo HINTS $ENV{HOME}/.cargo/bin REQUIRED)
find_program(LIT lit HINTS ${PROJECT_SOURCE_DIR}/.venv/bin PATHS ${MLIR_PREFIX}/bin REQUIRED)

add_custom_target(tilec-tools ALL USES_TERMINAL WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${CMAKE_COMMAND} -E env MLIR_SYS_220_PREFIX=${MLIR_PREFIX} TABLEGEN_220_PREFIX=${MLIR_PREFIX}
          LLVM_SYS_221_PREFIX=${MLIR_PREFIX}
          ${CARGO} build --release --package tilec-tools --target-dir ${PROJECT_BINARY_DIR})

add_custom_target(check-tilec USES_TERMINAL
  COMMAND ${LIT} --succinct --verbose --param tools=${PROJECT_BINARY_DIR}/release --param llvm=${MLIR_PREFIX}
          ${PROJECT_SOURCE_DIR}/test)
add_dependencies(check-tilec tilec-tools)
