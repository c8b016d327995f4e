# Builds the tools and the C library through cargo, and installs them with a CMake package. `check-tilec` runs the lit
# tests.
cmake_minimum_required(VERSION 3.20)
file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(tilec VERSION ${version} LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Cargo builds the C++ itself; this copy serves editors and `ninja tilec-glue`.
add_subdirectory(dialect EXCLUDE_FROM_ALL)

set(CARGO_TARGET_DIR ${PROJECT_BINARY_DIR} CACHE PATH "Where cargo builds")
set(built ${CARGO_TARGET_DIR}/release)
find_program(CARGO cargo HINTS $ENV{HOME}/.cargo/bin REQUIRED)
find_program(LIT lit HINTS ${PROJECT_SOURCE_DIR}/.venv/bin PATHS ${MLIR_PREFIX}/bin)

add_custom_target(tilec-tools ALL USES_TERMINAL WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${CMAKE_COMMAND} -E env MLIR_SYS_220_PREFIX=${MLIR_PREFIX} TABLEGEN_220_PREFIX=${MLIR_PREFIX}
          LLVM_SYS_221_PREFIX=${MLIR_PREFIX}
          ${CARGO} build --release --target-dir ${CARGO_TARGET_DIR})

if(LIT)
  add_custom_target(check-tilec USES_TERMINAL
    COMMAND ${LIT} --succinct --verbose --param tools=${built} --param llvm=${MLIR_PREFIX} ${PROJECT_SOURCE_DIR}/test)
  add_dependencies(check-tilec tilec-tools)
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/tilec)
configure_package_config_file(c-api/tilec-config.cmake.in tilec-config.cmake INSTALL_DESTINATION ${package}
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(tilec-config-version.cmake COMPATIBILITY SameMinorVersion)

install(PROGRAMS ${built}/tilec ${built}/tile-opt ${built}/tile-run ${built}/tile-translate TYPE BIN)
install(PROGRAMS ${built}/libtilec_c.so TYPE LIB)
install(DIRECTORY c-api/include/tilec-c ${built}/include/tilec-c TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/tilec-config.cmake ${PROJECT_BINARY_DIR}/tilec-config-version.cmake
  DESTINATION ${package})
