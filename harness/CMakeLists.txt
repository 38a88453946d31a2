# Each library uses only those above it.
stencilbench_library(support LINKS PkgConfig::xxhash Threads::Threads)
stencilbench_library(mesh USES support LINKS optional_netcdf)
stencilbench_library(target USES support LINKS PkgConfig::hwloc)
stencilbench_library(bundle USES mesh target LINKS nlohmann_json::nlohmann_json)
stencilbench_library(optimizer USES bundle)
stencilbench_library(device USES bundle LINKS ${CMAKE_DL_LIBS})
stencilbench_library(measure USES optimizer device LINKS benchmark::benchmark)
stencilbench_library(results USES support LINKS SQLite::SQLite3 nlohmann_json::nlohmann_json)
stencilbench_library(compare USES results LINKS boost_math)
stencilbench_library(report USES compare LINKS nlohmann_json::nlohmann_json)
stencilbench_library(driver USES measure report LINKS nlohmann_json::nlohmann_json)
stencilbench_library(cli USES driver LINKS CLI11::CLI11)

stencilbench_embed(bundle harness/bundle/embedded/stencilbench_abi.h)
stencilbench_embed(optimizer harness/optimizer/embedded/prelude.hpp)
stencilbench_embed(device harness/device/embedded/team.cpp)
stencilbench_embed(measure harness/measure/embedded/probe.cpp)
# The column loops are the whole cost of interpreting, and only -O3 vectorises them.
set_source_files_properties(optimizer/ir/column_evaluator.cpp optimizer/ir/compulsory_bytes.cpp
                            PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3;-fno-math-errno;-fno-trapping-math>")
