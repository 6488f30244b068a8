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

# Where a target stands in for a file of a part, the linker leaves that file out.
foreach(name fuzz_text fuzz_guest fuzz_domain)
  target_link_libraries(${name} PRIVATE libvirt_driver)
endforeach()
target_link_libraries(fuzz_slurm PRIVATE slurm_driver)
target_link_libraries(fuzz_bmc_power PRIVATE power)
target_link_libraries(fuzz_bmc_meter PRIVATE agent)
