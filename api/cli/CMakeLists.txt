include(${PROJECT_SOURCE_DIR}/sql/embed.cmake)
sunward_part(cli http daemon simulator metering lbalancer formats process web)
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
target_sources(cli PRIVATE ${commands})
sunward_embed(cli starter.yaml)

# Writes `header`, whose table `commands` holds those of the given source files.
function(list_commands header)
  list(TRANSFORM ARGN REPLACE ".*/(.*)\\.c$" "\\1_command" OUTPUT_VARIABLE names)
  list(JOIN names ", " declared)
  list(JOIN names ", &" listed)
  file(CONFIGURE OUTPUT ${header} CONTENT "extern const CliCommand ${declared};
static const CliCommand *const commands[] = {&${listed}, NULL};\n")
endfunction()

foreach(command IN LISTS commands)
  file(STRINGS ${command} calls_api REGEX "client_[a-z_]+\\(|(client|listing)\\.h")
  if(calls_api)
    list(APPEND clients ${command})
  endif()
endforeach()
list_commands(client_commands.h ${clients})
list_commands(engine_commands.h ${commands})

add_executable(sunward main/main.c)
add_library(sunward-engine MODULE main/engine.c)
add_dependencies(sunward sunward-engine)
foreach(target sunward sunward-engine)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE cli)
  target_link_options(${target} PRIVATE LINKER:--as-needed,--no-undefined)
endforeach()
set_target_properties(sunward-engine PROPERTIES
                      PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# An RPATH holds also where a sanitizer makes the call to dlopen, which a RUNPATH does not.
target_compile_definitions(sunward PRIVATE ENGINE_FILE="$<TARGET_FILE_NAME:sunward-engine>")
target_link_options(sunward PRIVATE LINKER:--disable-new-dtags)
set_target_properties(sunward PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      BUILD_RPATH "$ORIGIN;${PROJECT_BINARY_DIR}"
                      INSTALL_RPATH $ORIGIN/../lib/sunward)
