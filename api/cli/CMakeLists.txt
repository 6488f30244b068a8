include(${PROJECT_SOURCE_DIR}/sql/embed.cmake)
file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
list(TRANSFORM commands REPLACE ".*/(.*)\\.c$" "COMMAND(\\1)\n" OUTPUT_VARIABLE rows)
string(JOIN "" rows ${rows})
file(CONFIGURE OUTPUT command_list.h CONTENT "${rows}")

add_executable(sunward ${sources} ${commands})
target_include_directories(sunward PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sunward PRIVATE
                      http daemon simulator metering lbalancer formats web)
set_target_properties(sunward PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
sunward_embed(sunward starter.yaml)
