find_package(Catch2 REQUIRED)
include(Catch)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)

string(COMPARE EQUAL ${CMAKE_CXX_COMPILER_ID} GNU is_gcc)
option(TUNEFARM_PRECOMPILE "Precompile the headers that all tests include" ${is_gcc})

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "/start\\.cpp$")
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support})
target_link_libraries(test_support PUBLIC tunefarm_client Catch2::Catch2 PkgConfig::libpq)
target_compile_options(test_support PUBLIC -O0)
if(is_gcc)
  # Catch2 turns the first off with a pragma, which g++ drops from a precompiled header. A program whose options do not
  # suit that header just reads the text.
  target_compile_options(test_support PUBLIC -Wno-parentheses -Wno-error=invalid-pch)
endif()
target_compile_definitions(test_support PRIVATE TUNEFARM_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

add_library(test_start OBJECT EXCLUDE_FROM_ALL support/start.cpp)
target_link_libraries(test_start PUBLIC test_support)
if(TARGET Catch2::Catch2WithMain)
  target_link_libraries(test_start PUBLIC Catch2::Catch2WithMain)
else()
  # Catch2 2 may be installed as headers alone.
  file(CONFIGURE OUTPUT main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  target_sources(test_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/main.cpp)
endif()
if(TUNEFARM_PRECOMPILE)
  target_precompile_headers(test_start PRIVATE support/precompiled.h)
endif()

add_custom_target(tests)

# CTest reports a test as skipped even if it has failed, so the pattern also asks for Catch2's word that it has not.
set(skip_pattern "SKIPPED:.*(All tests passed|assertions: - none -)")

# The programs with tests of several seconds, the one with the longest last. CTest takes them from the end, and then all
# others, so that no long test starts when the rest are nearly done.
set(slow_programs
  host_tests agent_test private_server_tests gpu_tests users_test upgrades_test t1_test solver_test wrong_test
  coordinator_test records_test conv_test cli_frame_tests package_test miopen_executor_test link_test primitives_test
  releases_test prediction_test dashboard_test opencl_test farm_test manual_test chaos_test)

# One test program from the *.cpp files of the calling folder, linked with ARGN.
function(tunefarm_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE test_start ${ARGN})
  if(TUNEFARM_PRECOMPILE)
    target_precompile_headers(${name} REUSE_FROM test_start)
  endif()
  add_dependencies(tests ${name})
  list(FIND slow_programs ${name} position)
  math(EXPR cost "${position} + 2")
  catch_discover_tests(${name} PROPERTIES SKIP_REGULAR_EXPRESSION ${skip_pattern} COST ${cost})
endfunction()

file(GLOB_RECURSE folders CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER folders EXCLUDE REGEX "/(tests|consumer)/CMakeLists.txt$")
foreach(list IN LISTS folders)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
