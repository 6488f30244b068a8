cmake_minimum_required(VERSION 3.25)
project(sunward VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(SUNWARD_TESTS "Build the unit tests and benchmarks" OFF)
option(SUNWARD_FUZZ "Build the fuzz targets, as tests/fuzz/run does" OFF)
set(SUNWARD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # see api/cli/main/module.h
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Fused multiply-add rounds differently, and a plan must be the same on every CPU.
add_compile_options(-ffp-contract=off -fno-math-errno -fstack-protector-strong
                    -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla)
add_compile_definitions(_GNU_SOURCE SUNWARD_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})
if(SUNWARD_SANITIZE)
  add_compile_options(-fsanitize=${SUNWARD_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${SUNWARD_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)

# One static library from the C files of the calling directory. The arguments are what it links.
function(sunward_part name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Declares the functions that a table in the C file `table` names, so that adding one takes only its
# file and its row. In each match of `pattern` the second group is a name, which replaces NAME in
# `signature`. The header is included by its path from the top of the tree.
function(sunward_declare part table header pattern signature)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
  file(READ ${table} text)
  string(REGEX MATCHALL "${pattern}" names "${text}")
  list(TRANSFORM names REPLACE "${pattern}" "\\2")
  list(REMOVE_DUPLICATES names)
  set(declarations "#pragma once\n")
  foreach(name IN LISTS names)
    string(REPLACE NAME ${name} declaration "${signature}")
    string(APPEND declarations "${declaration};\n")
  endforeach()
  file(CONFIGURE OUTPUT ${header} CONTENT "${declarations}")
  target_include_directories(${part} PUBLIC ${PROJECT_BINARY_DIR})
endfunction()

# Every directory that holds a CMakeLists.txt is a part.
file(GLOB parts CONFIGURE_DEPENDS
     models/CMakeLists.txt lbalancer/CMakeLists.txt sql/CMakeLists.txt datacenter/*/CMakeLists.txt
     controller/*/CMakeLists.txt api/*/CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()

add_subdirectory(deploy/packaging)
if(SUNWARD_TESTS OR SUNWARD_SANITIZE)
  add_subdirectory(tests/sanitizers)
endif()

if(SUNWARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SUNWARD_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
