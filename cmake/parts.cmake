# The static library tunefarm_NAME, of the files that the patterns in SOURCES match, less those in EXCEPT and main.cpp.
# USES names other parts, and PACKAGES the outside libraries that its source files alone include.
function(tunefarm_part name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;EXCEPT;USES;PACKAGES")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${given_SOURCES})
  list(REMOVE_ITEM sources main.cpp ${given_EXCEPT})
  list(TRANSFORM given_USES PREPEND tunefarm_)
  add_library(tunefarm_${name} STATIC ${sources})
  target_link_libraries(tunefarm_${name} PUBLIC ${given_USES} PRIVATE ${given_PACKAGES})
endfunction()

# Compiles the files that the patterns in ARGN match, from the repository's root, into a part, which then defines
# `const EmbeddedFiles& tunefarm::FUNCTION()`.
function(tunefarm_embed part function)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
  add_custom_command(
    OUTPUT ${function}.cpp
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${files}" -DFUNCTION=${function}
            -DOUTPUT=${function}.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(tunefarm_${part} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()
