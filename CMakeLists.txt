cmake_minimum_required(VERSION 3.25)
project(tunefarm VERSION 0.1.0 DESCRIPTION "A distributed tuning farm for GPU kernels" LANGUAGES CXX)

# As another project's dependency, the defaults build libtunefarm and nothing else.
option(TUNEFARM_PROGRAMS "Build tunefarm and its executors" ${PROJECT_IS_TOP_LEVEL})
option(TUNEFARM_HOST_LIBRARY "Build libtunefarm-host even without the programs" OFF)
option(TUNEFARM_INSTALL "Install what is built" ${PROJECT_IS_TOP_LEVEL})
option(TUNEFARM_WERROR "Treat warnings as errors" OFF)
option(TUNEFARM_TESTS "Configure the tests and benchmarks (targets `tests` and `benchmarks`)" OFF)
option(TUNEFARM_UNITY "Compile each folder as one unit; turn it off for quicker rebuilds of single files" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(CCACHE ccache)
  if(CCACHE)
    # With these, clones share their objects, and units with a precompiled header are cached too.
    set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  endif()
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ 12 raises these inside std::string and std::variant on correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  # This one takes the files of a unity build for headers.
  add_compile_options(-Wno-subobject-linkage)
  # Otherwise position-independent code inlines nothing that another library might replace.
  add_compile_options(-fno-semantic-interposition)
endif()
if(TUNEFARM_WERROR)
  add_compile_options(-Werror)
endif()
add_link_options(-Wl,--as-needed)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
if(TUNEFARM_PROGRAMS)
  find_package(cppzmq REQUIRED)
endif()

include(cmake/libraries.cmake)
include(cmake/parts.cmake)

foreach(folder common spec search sysdb)
  add_subdirectory(${folder})
endforeach()
if(TUNEFARM_PROGRAMS)
  foreach(folder miopen coordinator worker client cli python)
    add_subdirectory(${folder})
  endforeach()
  add_custom_target(check-layers ALL
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/layers.cmake VERBATIM)
elseif(TUNEFARM_HOST_LIBRARY)
  add_subdirectory(worker)
endif()

# These also go into the shared libraries.
foreach(part common spec prediction sysdb host)
  if(TARGET tunefarm_${part})
    set_target_properties(tunefarm_${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
endforeach()

if(TUNEFARM_PROGRAMS AND TUNEFARM_INSTALL)
  include(cmake/programs.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/deb.cmake)
  endif()
endif()

if(TUNEFARM_TESTS)
  if(NOT TUNEFARM_PROGRAMS OR NOT TUNEFARM_INSTALL)
    message(FATAL_ERROR "TUNEFARM_TESTS needs TUNEFARM_PROGRAMS and TUNEFARM_INSTALL")
  endif()
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

if(TUNEFARM_UNITY)
  include(cmake/unity.cmake)
  tunefarm_group_sources_by_folder(${PROJECT_SOURCE_DIR})
endif()
