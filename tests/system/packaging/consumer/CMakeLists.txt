# An application that fetches tunefarm from the git URL REPOSITORY, and stops if more than the library comes with it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

include(FetchContent)
FetchContent_Declare(tunefarm GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT} ${FOLDERS})
FetchContent_MakeAvailable(tunefarm)

add_executable(consumer main.cpp)
target_compile_features(consumer PRIVATE cxx_std_17)
target_link_libraries(consumer PRIVATE tunefarm::tunefarm)

function(refuse_stray_targets directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets libtunefarm tunefarm_library tunefarm_sysdb tunefarm_prediction tunefarm_spec tunefarm_common)
  if(targets)
    message(FATAL_ERROR "The library does not need ${targets}")
  endif()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    refuse_stray_targets(${child})
  endforeach()
endfunction()
refuse_stray_targets(${tunefarm_SOURCE_DIR})

foreach(name CMAKE_CXX_STANDARD CMAKE_CXX_COMPILER_LAUNCHER CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_INSTALL_LIBDIR
    CPACK_PACKAGE_CONTACT Boost_DIR CLI11_DIR Catch2_DIR cppzmq_DIR pqxx_FOUND spdlog_DIR BZIP2_FOUND zstd_FOUND)
  if(DEFINED ${name})
    message(FATAL_ERROR "tunefarm has set ${name}")
  endif()
endforeach()
