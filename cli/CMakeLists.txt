find_package(CLI11 REQUIRED)

add_executable(tunefarm-keeper keeper.cpp)
target_link_libraries(tunefarm-keeper PRIVATE tunefarm_private_server)

# What the subcommands are written with, apart so that it can be tested without them.
set(frame bash_completion.cpp command_line.cpp help.cpp table.cpp table_lines.cpp terminal.cpp)
tunefarm_part(cli_frame SOURCES ${frame} USES process PACKAGES CLI11::CLI11)
target_compile_definitions(tunefarm_cli_frame PRIVATE TUNEFARM_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to optimise. Not -O0: the linker may take this unit's copy of std::string's functions for all.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)

tunefarm_part(commands SOURCES *.cpp db/*.cpp launch/*.cpp EXCEPT keeper.cpp ${frame} USES cli_frame client dashboard)
tunefarm_embed(commands embedded_example examples/rowsum/campaign.toml examples/rowsum/rowsum.*)

add_executable(tunefarm main.cpp)
target_link_libraries(tunefarm PRIVATE tunefarm_commands)
add_dependencies(tunefarm executors tunefarm-keeper)
