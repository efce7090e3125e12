add_executable(tunefarm-keeper keeper.cpp)
target_link_libraries(tunefarm-keeper PRIVATE tunefarm_private_server)

# What the subcommands are written with, apart so that it can be tested without them.
set(frame bash_completion.cpp command_line.cpp help.cpp table.cpp terminal.cpp text_table.cpp)
add_library(tunefarm_cli_frame STATIC ${frame})
find_package(CLI11 REQUIRED)
target_link_libraries(tunefarm_cli_frame PUBLIC tunefarm_common PRIVATE CLI11::CLI11)
target_compile_definitions(tunefarm_cli_frame PRIVATE TUNEFARM_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to optimise. Not -O0: the linker may take this unit's copy of std::string's functions for all.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp db/*.cpp launch/*.cpp)
list(REMOVE_ITEM sources keeper.cpp main.cpp ${frame})
add_library(tunefarm_commands STATIC ${sources})
target_link_libraries(tunefarm_commands PUBLIC tunefarm_cli_frame
  PRIVATE tunefarm_private_server tunefarm_coordinator tunefarm_dashboard tunefarm_worker tunefarm_sysdb tunefarm_library)

add_executable(tunefarm main.cpp)
target_link_libraries(tunefarm PRIVATE tunefarm_commands)
add_dependencies(tunefarm executors tunefarm-keeper)
