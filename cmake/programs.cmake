# Installs the programs and what goes with them. They find each other in the folder of the running program, so all stand
# in one private folder, and bin/tunefarm is a relative link into it.
set(program_folder ${CMAKE_INSTALL_LIBEXECDIR}/tunefarm)
set(program_files ${PROJECT_BINARY_DIR}/program_files)

get_target_property(executors executors MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS tunefarm tunefarm-keeper ${executors} DESTINATION ${program_folder} COMPONENT programs)

file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/tunefarm/tunefarm)
file(MAKE_DIRECTORY ${program_files}/bin)
file(CREATE_LINK ${from_bin} ${program_files}/bin/tunefarm SYMBOLIC)
install(DIRECTORY ${program_files}/bin/ TYPE BIN COMPONENT programs)

install(DIRECTORY examples solvers DESTINATION ${CMAKE_INSTALL_DATADIR}/tunefarm USE_SOURCE_PERMISSIONS COMPONENT programs)
install(PROGRAMS scripts/gpu-check DESTINATION ${CMAKE_INSTALL_DATADIR}/tunefarm/scripts COMPONENT programs)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC COMPONENT programs)
install(DIRECTORY docs TYPE DOC COMPONENT programs)
# The manual links to these.
file(MAKE_DIRECTORY ${program_files}/doc)
foreach(folder examples solvers)
  file(RELATIVE_PATH from_doc ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}/tunefarm/${folder})
  file(CREATE_LINK ${from_doc} ${program_files}/doc/${folder} SYMBOLIC)
endforeach()
install(DIRECTORY ${program_files}/doc/ TYPE DOC COMPONENT programs)

configure_file(cmake/program_files.cmake.in program_files.cmake @ONLY)
install(CODE "set(program \"$<TARGET_FILE:tunefarm>\")" COMPONENT programs)
install(SCRIPT ${PROJECT_BINARY_DIR}/program_files.cmake COMPONENT programs)
