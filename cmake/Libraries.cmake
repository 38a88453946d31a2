# Makes the library stencilbench_<folder> from every source below harness/<folder>.
# USES names other folders; LINKS names outside libraries, which stay out of our headers.
function(stencilbench_library folder)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/harness/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/harness/${folder}/(embedded/.*|main\\.cpp)$")
  add_library(stencilbench_${folder} STATIC ${sources})
  # A unity build compiles each directory as one unit, so file-local names must differ within a directory.
  set_target_properties(stencilbench_${folder} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_include_directories(stencilbench_${folder} PUBLIC ${PROJECT_SOURCE_DIR}/harness)
  list(TRANSFORM ARG_USES PREPEND stencilbench_)
  target_link_libraries(stencilbench_${folder} PUBLIC ${ARG_USES} fmt::fmt PRIVATE ${ARG_LINKS})
endfunction()

# Makes a file's text available to a library as `#include "<file name>.inc"`, a string literal.
function(stencilbench_embed folder path)
  get_filename_component(name ${path} NAME)
  file(READ ${PROJECT_SOURCE_DIR}/${path} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  target_include_directories(stencilbench_${folder} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
