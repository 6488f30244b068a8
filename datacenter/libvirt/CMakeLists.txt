pkg_check_modules(LIBVIRT REQUIRED IMPORTED_TARGET GLOBAL libvirt libvirt-qemu libxml-2.0)
sunward_part(libvirt_driver models power process PkgConfig::LIBVIRT)

# Only what the program itself exports comes before GLib, so each one gets this object.
add_library(stale_watch OBJECT guard/stale_watch.c)
target_link_libraries(stale_watch PRIVATE PkgConfig::GLIB)
set_target_properties(stale_watch PROPERTIES C_VISIBILITY_PRESET default)
add_dependencies(libvirt_driver stale_watch)
target_link_libraries(libvirt_driver INTERFACE $<TARGET_OBJECTS:stale_watch>)
target_link_options(libvirt_driver INTERFACE LINKER:--export-dynamic-symbol=g_source_attach
                    LINKER:--export-dynamic-symbol=g_main_loop_run)

# The guest's scripts are compiled in, so that an operator's image needs nothing of Sunward's.
foreach(script launcher prepare)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script}.sh)
  file(READ ${script}.sh bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${script}_bytes.h CONTENT "${bytes}\n")
endforeach()
target_include_directories(libvirt_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
