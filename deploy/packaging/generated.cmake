# Runs at install time, when the prefix is known and the program has been built. Its caller sets
# PROGRAM, SOURCE and BUILD.
cmake_path(GET PROGRAM FILENAME name)
set(made ${BUILD}/packaging/${name})
set(share ${CMAKE_INSTALL_PREFIX}/share)
file(REMOVE_RECURSE ${made})

execute_process(COMMAND ${SOURCE}/deploy/packaging/man-pages ${PROGRAM} ${made}/man1
                COMMAND_ERROR_IS_FATAL ANY)
file(INSTALL ${made}/man1 DESTINATION ${share}/man MESSAGE_NEVER)
file(INSTALL ${SOURCE}/deploy/packaging/completion.bash
     DESTINATION ${share}/bash-completion/completions RENAME ${name})

file(READ ${SOURCE}/deploy/systemd/${name}.service.in unit)
string(REPLACE "@PREFIX@" ${CMAKE_INSTALL_PREFIX} unit "${unit}")
file(WRITE ${made}/${name}.service "${unit}")
file(INSTALL ${made}/${name}.service DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/systemd/system)

if(name STREQUAL "sunward")
  execute_process(COMMAND ${SOURCE}/deploy/guest/build ${BUILD}/guest RESULT_VARIABLE failed)
  if(failed)
    message(WARNING "The tiny guest was not built, so libvirt hosts will need an image of yours.")
  else()
    file(INSTALL ${BUILD}/guest/kernel ${BUILD}/guest/initrd DESTINATION ${share}/sunward/guest)
  endif()
endif()
file(REMOVE_RECURSE ${BUILD}/packaging)
