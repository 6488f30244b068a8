pkg_check_modules(AGENT_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL powercap)
sunward_part(agent process web PkgConfig::AGENT_LIBRARIES)

add_executable(sunward-agent main/main.c)
target_link_libraries(sunward-agent PRIVATE agent)
set_target_properties(sunward-agent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
