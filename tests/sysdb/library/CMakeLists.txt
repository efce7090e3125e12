# Through the shared libraries, as an application calls them.
tunefarm_test(library_test libtunefarm libtunefarm-host)
