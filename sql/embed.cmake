include_guard(GLOBAL)

# Compiles files of the calling directory into the library `part`. C code reads them from the
# GResource that PART_get_resource() returns, under their relative paths.
function(sunward_embed part)
  find_program(GLIB_COMPILE_RESOURCES glib-compile-resources REQUIRED)
  list(TRANSFORM ARGN REPLACE "(.+)" "<file>\\1</file>" OUTPUT_VARIABLE files)
  string(JOIN "" files ${files})
  set(manifest ${CMAKE_CURRENT_BINARY_DIR}/resources.xml)
  file(CONFIGURE OUTPUT ${manifest}
       CONTENT "<gresources><gresource prefix='/'>${files}</gresource></gresources>")
  add_custom_command(OUTPUT resources.c DEPENDS ${manifest} ${ARGN}
    COMMAND ${GLIB_COMPILE_RESOURCES} --generate-source --c-name ${part} --target resources.c
            --sourcedir ${CMAKE_CURRENT_SOURCE_DIR} ${manifest})
  target_sources(${part} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/resources.c)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/resources.c PROPERTIES COMPILE_OPTIONS -w)
endfunction()
