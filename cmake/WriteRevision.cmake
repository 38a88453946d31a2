# Runs at install time. Writes the commit of `checkout`, if it has one, to `revision_file`.
set(revision "")
if(EXISTS "${checkout}/.git")
  execute_process(COMMAND git rev-parse --verify --quiet HEAD WORKING_DIRECTORY "${checkout}"
                  OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(COMMAND git --no-optional-locks status --porcelain --untracked-files=no
                  WORKING_DIRECTORY "${checkout}" OUTPUT_VARIABLE changes ERROR_QUIET)
  if(NOT revision STREQUAL "" AND NOT changes STREQUAL "")
    string(APPEND revision " dirty")
  endif()
endif()
# After `sudo cmake --install` the old file belongs to root.
file(REMOVE "${revision_file}")
file(WRITE "${revision_file}" "${revision}\n")
