# Libraries that take the place of the vendors' in tests. tests/testing/gpu_stand_ins.hpp has their paths.
function(stand_in name)
  add_library(stand_in_${name} MODULE ${ARGN})
  set_target_properties(stand_in_${name} PROPERTIES UNITY_BUILD OFF CXX_VISIBILITY_PRESET hidden)
  # Programs without the sanitizers load them too.
  target_compile_options(stand_in_${name} PRIVATE -O0 -fno-sanitize=all)
  target_link_options(stand_in_${name} PRIVATE -fno-sanitize=all)
  target_link_libraries(stand_in_${name} PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(device_tests stand_in_${name})
  add_dependencies(cli_tests stand_in_${name})
endfunction()

stand_in(cuda driver.cpp libgomp_calls.cpp)
# The same under the real driver's name, by which GCC's libgomp finds it. libgomp uses it until the process ends, so
# tests never reset this copy.
stand_in(libcuda $<TARGET_OBJECTS:stand_in_cuda>)
set_target_properties(stand_in_libcuda PROPERTIES LINKER_LANGUAGE CXX)
target_link_options(stand_in_libcuda PRIVATE -Wl,-soname,libcuda.so.1)
add_dependencies(stand_in_libcuda stand_in_cuda)
stand_in(hip driver.cpp hsa.cpp)
target_compile_definitions(stand_in_hip PRIVATE STAND_IN_HIP)
stand_in(amd_smi amd_smi.cpp)
stand_in(rtc rtc.cpp)
target_compile_definitions(stand_in_rtc PRIVATE STAND_IN_CXX="${CMAKE_CXX_COMPILER}"
                                                STAND_IN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
# Objects are cached by the compiler library's time, so it must be renewed when the shim is.
set_source_files_properties(rtc.cpp PROPERTIES OBJECT_DEPENDS
                            "${CMAKE_CURRENT_SOURCE_DIR}/kernel_shim.hpp;${CMAKE_CURRENT_SOURCE_DIR}/kernel_table.hpp")
target_compile_definitions(testing INTERFACE STENCILBENCH_STAND_INS="${CMAKE_CURRENT_BINARY_DIR}")
