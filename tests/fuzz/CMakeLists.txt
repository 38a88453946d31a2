option(STENCILBENCH_FUZZ "Build stencil_fuzzer, with Clang; scripts/fuzz.sh sets this" OFF)

# Always compiled, so that it keeps up with the optimizer's interface.
add_library(stencil_fuzz_target OBJECT stencil_fuzzer.cpp)
target_link_libraries(stencil_fuzz_target PUBLIC stencilbench_optimizer)

if(STENCILBENCH_FUZZ)
  # Only the optimizer sees the input, so only it is instrumented.
  target_compile_options(stencilbench_optimizer PUBLIC -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined
                                                       -fno-sanitize-recover=all)
  add_executable(stencil_fuzzer)
  target_link_libraries(stencil_fuzzer PRIVATE stencil_fuzz_target)
  target_link_options(stencil_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
endif()
