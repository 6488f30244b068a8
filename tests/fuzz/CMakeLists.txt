# fuzz_NAME.c is a libFuzzer target, which tests/fuzz/run builds and starts from seeds/NAME.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source} input.c)
  target_link_libraries(${name} PRIVATE formats)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
