#pragma once

#include "miopen/provider/install.h"

// A build of one of MIOpen's configs is a kernel db with just its kernels. They pass through the worker's cache.
namespace tunefarm::miopen {

// Those that the log names and the cache has. The object is empty if there are none, as for rocBLAS's kernels.
executor::Compiled take_kernels(const Install& install, const Gpu& gpu, std::string_view log);

// Adds them to the cache, under each text of their options, so that MIOpen need not compile them.
void give_kernels(const Install& install, const Gpu& gpu, const Bytes& object);

}  // namespace tunefarm::miopen
