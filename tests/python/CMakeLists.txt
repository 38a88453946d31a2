# Each test_*.py is one test for each environment of scripts/gt4py-env.sh.
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
set(variables STENCILBENCH_PROGRAM=$<TARGET_FILE:stencilbench>
              STENCILBENCH_TEST_NETCDF=$<BOOL:$<TARGET_PROPERTY:optional_netcdf,INTERFACE_COMPILE_DEFINITIONS>>)
set(only_in_full sh -c [[test -n "$STENCILBENCH_TEST_FULL" || exit 77 && exec "$@"]] sh)
foreach(file IN LISTS files)
  string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" name ${file})
  foreach(environment pinned newest)
    # The back end's tests are the quickest sign that the newest GT4Py has changed.
    set(condition "")
    if(environment STREQUAL "newest" AND NOT name STREQUAL "backend")
      set(condition ${only_in_full})
    endif()
    add_test(NAME python.${name}.${environment}
             COMMAND ${condition} ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${environment} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    # They are the longest, so they start first.
    set_tests_properties(python.${name}.${environment} PROPERTIES ENVIRONMENT "${variables}" SKIP_RETURN_CODE 77 COST 30)
  endforeach()
endforeach()
