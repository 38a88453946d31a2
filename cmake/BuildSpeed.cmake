# What makes the build faster, and changes nothing in what the program does.
set(STENCILBENCH_UNITS folder CACHE STRING
    "What a unity build compiles as one: each library, which is fastest from nothing, or each folder, fastest after an edit")
set_property(CACHE STENCILBENCH_UNITS PROPERTY STRINGS library folder)
set(STENCILBENCH_LIGHT_OPTIMISATION "$<$<CONFIG:Release>:-O1>" CACHE STRING
    "For code that only directs work or words results: -Og or above")

# With make, a library would else wait for those that it uses.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base folder, clones share their objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE_PROGRAM})
endif()
if(CMAKE_CXX_COMPILER_LAUNCHER)
  # A compiler cache passes over whatever uses one.
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# Makes a target that precompiles the common standard headers, and any further ones. Each source must still include
# what it uses, which scripts/compile-alone.sh checks.
function(stencilbench_headers name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF EXCLUDE_FROM_ALL ON)
  target_link_libraries(${name} PRIVATE fmt::fmt Threads::Threads)
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <chrono> <cmath> <filesystem> <fmt/core.h> <functional>
                            <map> <memory> <optional> <set> <span> <string> <vector> ${ARGN})
endfunction()

function(stencilbench_use_headers target headers)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM ${headers})
  endif()
endfunction()
