cmake_minimum_required(VERSION 3.16)
project(pipeline C)

# These 98 generated files stand for the bulk of a real project, which no parameter reaches.
set(stages "")
set(calls "")
foreach(STAGE RANGE 1 98)
  configure_file(stage.c.in stage${STAGE}.c @ONLY)
  list(APPEND stages ${CMAKE_CURRENT_BINARY_DIR}/stage${STAGE}.c)
  string(APPEND calls "STAGE(${STAGE})\n")
endforeach()
configure_file(stages.h.in stages.h @ONLY)

# Only this file is compiled again for each config. It has a target of its own, because CMake's
# makefiles compile a whole target again when the flags of any of its files change.
set(ROWS 8 CACHE STRING "The height of a tile")
set(COLUMNS 8 CACHE STRING "The width of a tile")
add_library(transpose OBJECT transpose.c)
target_compile_definitions(transpose PRIVATE ROWS=${ROWS} COLUMNS=${COLUMNS})

add_executable(pipeline main.c ${stages})
target_include_directories(pipeline PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pipeline transpose)
