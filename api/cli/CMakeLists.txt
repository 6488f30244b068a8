include(${PROJECT_SOURCE_DIR}/sql/embed.cmake)
sunward_part(cli http daemon simulator metering lbalancer formats process web)
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
target_sources(cli PRIVATE ${commands})
sunward_embed(cli starter.yaml)

add_executable(sunward main/main.c)
target_include_directories(sunward PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sunward PRIVATE cli)
target_link_options(sunward PRIVATE LINKER:--as-needed,--no-undefined)

# A module of the commands whose source has a match of `pattern`; see main/module.h. Their names, as
# C strings, are left in ${module}_names.
function(add_module module pattern)
  foreach(command IN LISTS commands)
    file(STRINGS ${command} matches REGEX "${pattern}")
    if(matches)
      cmake_path(GET command STEM stem)
      list(APPEND symbols ${stem}_command)
      string(REPLACE _ - name ${stem})
      string(APPEND names "\"${name}\", ")
    endif()
  endforeach()
  set(${module}_names ${names} PARENT_SCOPE)
  list(JOIN symbols ", " declared)
  list(JOIN symbols ", &" listed)
  file(CONFIGURE OUTPUT ${module}/module_commands.h CONTENT "extern const CliCommand ${declared};
static const CliCommand *const commands[] = {&${listed}, NULL};\n")

  set(target sunward-${module})
  add_library(${target} MODULE main/module.c)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${module})
  target_link_libraries(${target} PRIVATE cli)
  target_link_options(${target} PRIVATE LINKER:--as-needed,--no-undefined)
  set_target_properties(${target} PROPERTIES
                        PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(sunward ${target})
endfunction()

add_module(client "client_[a-z_]+\\(|(client|listing)\\.h")
add_module(study "study_console\\.h")
add_module(engine CliCommand)
file(CONFIGURE OUTPUT command_names.h CONTENT "\
static const char *const client_names[] = {${client_names}NULL};
static const char *const study_names[] = {${study_names}NULL};\n")

# An RPATH holds also where a sanitizer makes the call to dlopen, which a RUNPATH does not.
target_link_options(sunward PRIVATE LINKER:--disable-new-dtags)
set_target_properties(sunward PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      BUILD_RPATH "$ORIGIN;${PROJECT_BINARY_DIR}"
                      INSTALL_RPATH $ORIGIN/../lib/sunward)
