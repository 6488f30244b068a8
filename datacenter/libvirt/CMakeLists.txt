pkg_check_modules(LIBVIRT REQUIRED IMPORTED_TARGET GLOBAL libvirt libvirt-qemu libxml-2.0)
sunward_part(libvirt_driver models power PkgConfig::LIBVIRT)

# The launcher is compiled in, so that an operator's image needs nothing of Sunward's.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS launcher.sh)
file(READ launcher.sh launcher HEX)
string(REGEX REPLACE "(..)" "0x\\1," launcher "${launcher}")
file(CONFIGURE OUTPUT launcher_bytes.h CONTENT "${launcher}\n")
target_include_directories(libvirt_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
