# fuzz_NAME.c is a libFuzzer target, which tests/fuzz/run builds and starts from seeds/NAME.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source} input.c)
  target_link_libraries(${name} PRIVATE formats)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()

# The command line is a program and no library.
set(typed cli/cli.c cli/sbatch.c cli/sbatch_lines.c cli/slurm_time.c cli/typed.c http/duration.c)
list(TRANSFORM typed PREPEND ${PROJECT_SOURCE_DIR}/api/)
target_sources(fuzz_text PRIVATE ${typed})
target_link_libraries(fuzz_text PRIVATE libvirt_driver)
