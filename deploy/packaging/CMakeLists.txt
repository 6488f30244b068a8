# What `cmake --install` installs, and the two Debian packages that `cpack` makes of it.
foreach(program sunward sunward-agent)
  string(MAKE_C_IDENTIFIER ${program} component)
  install(TARGETS ${program} RUNTIME DESTINATION bin COMPONENT ${component})
  install(CODE "set(PROGRAM \"$<TARGET_FILE:${program}>\")
                set(SOURCE \"${PROJECT_SOURCE_DIR}\")
                set(BUILD \"${PROJECT_BINARY_DIR}\")
                include(\"${CMAKE_CURRENT_SOURCE_DIR}/generated.cmake\")" COMPONENT ${component})
endforeach()
install(TARGETS sunward-client sunward-study sunward-engine
        LIBRARY DESTINATION lib/sunward COMPONENT sunward)
install(FILES ../../README.md ../../CHANGELOG.md DESTINATION share/doc/sunward COMPONENT sunward)
install(DIRECTORY ../../docs DESTINATION share/doc/sunward COMPONENT sunward)
install(DIRECTORY ../examples ../monitoring DESTINATION share/sunward COMPONENT sunward OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_SET_DESTDIR ON) # so that the units name /usr, and not the staging directory
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Sunward project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Carbon- and profit-aware control of libvirt data centers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/postinst ${CMAKE_CURRENT_SOURCE_DIR}/prerm)

# The private database runs the programs of the PostgreSQL that the build found.
string(REGEX MATCH "[0-9]+" postgres_version ${SUNWARD_POSTGRES_BINDIR})
set(CPACK_DEBIAN_SUNWARD_PACKAGE_NAME sunward)
set(CPACK_DEBIAN_SUNWARD_DESCRIPTION
    "The controller, with its API and dashboard, the command line and the simulator.")
set(CPACK_DEBIAN_SUNWARD_PACKAGE_DEPENDS
    "postgresql-${postgres_version}, tzdata, ca-certificates, passwd, procps")
set(CPACK_DEBIAN_SUNWARD_PACKAGE_SUGGESTS "openssh-client, bash-completion")
set(CPACK_DEBIAN_SUNWARD_PACKAGE_CONTROL_EXTRA ${scripts})

set(CPACK_DEBIAN_SUNWARD_AGENT_PACKAGE_NAME sunward-agent)
set(CPACK_DEBIAN_SUNWARD_AGENT_DESCRIPTION
    "The agent for each host, which meters power and sets the frequencies of jobs.")
set(CPACK_DEBIAN_SUNWARD_AGENT_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_SUNWARD_AGENT_PACKAGE_CONTROL_EXTRA ${scripts})
include(CPack)
