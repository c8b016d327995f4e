cmake_minimum_required(VERSION 3.20)
project(c-api-test LANGUAGES C)

add_subdirectory(../../examples/embedding examples)

find_package(tilec REQUIRED)
add_executable(c-api c_api.c)
target_compile_options(c-api PRIVATE -Wall -Werror)
target_link_libraries(c-api PRIVATE tilec::c pthread)
