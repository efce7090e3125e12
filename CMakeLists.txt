cmake_minimum_required(VERSION 3.25)
project(tunefarm VERSION 0.1.0 LANGUAGES CXX)

option(TUNEFARM_WERROR "Treat warnings as errors" OFF)
option(TUNEFARM_TESTS "Configure the tests and benchmarks (targets `tests` and `benchmarks`)" OFF)
option(TUNEFARM_UNITY "Compile each folder as one unit; turn it off for quicker rebuilds of single files" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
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

include(cmake/libraries.cmake)

foreach(folder common sysdb coordinator worker cli)
  add_subdirectory(${folder})
endforeach()

# These also go into the shared libraries.
set_target_properties(tunefarm_common tunefarm_sysdb tunefarm_executor_protocol tunefarm_executor tunefarm_host
  PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(TUNEFARM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

if(TUNEFARM_UNITY)
  include(cmake/unity.cmake)
  group_sources_by_folder(${PROJECT_SOURCE_DIR})
endif()
