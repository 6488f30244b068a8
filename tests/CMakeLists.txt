# unit/PART/test_NAME.c is a test program, and bench/PART/bench_NAME.c a benchmark. Each links the
# library PART and the other C files of its directory, which hold shared fixtures.
# The core is tried on simulated hosts.
file(GLOB programs CONFIGURE_DEPENDS unit/*/test_*.c bench/*/bench_*.c)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM stem)
  cmake_path(GET source PARENT_PATH directory)
  cmake_path(GET directory FILENAME part)
  file(GLOB fixtures CONFIGURE_DEPENDS ${directory}/*.c)
  list(FILTER fixtures EXCLUDE REGEX "/(test|bench)_[^/]*$")
  add_executable(${part}_${stem} ${source} ${fixtures})
  target_link_libraries(${part}_${stem} PRIVATE ${part} $<$<STREQUAL:${part},core>:simulated>
                        $<$<STREQUAL:${part},metering>:core>)
  if(stem MATCHES "^test_")
    add_test(NAME ${part}_${stem} COMMAND ${part}_${stem} WORKING_DIRECTORY ${directory})
  endif()
endforeach()
add_subdirectory(faults)

# Compiled here too, for the compiler's warnings and the linter.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
add_library(fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(fuzz_targets PRIVATE formats libvirt_driver)
