add_executable(tunefarm-python native/main.cpp)
target_link_libraries(tunefarm-python PRIVATE tunefarm_client)
add_dependencies(tunefarm-python tunefarm libtunefarm)

# With this folder on PYTHONPATH, the package runs from its source, and with this build's programs.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tunefarm)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tunefarm tunefarm/*.py tunefarm/_executor tunefarm/_triton tunefarm/_llm)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tunefarm/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR} ${package}/_native SYMBOLIC)
