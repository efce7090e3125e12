#include "miopen/files/kernel_options.h"

#include "miopen/files/system_folder.h"
#include "tests/miopen/files/samples.h"

namespace tunefarm::test {
namespace {

// As MIOpen 3.4.0 logged them.
const std::string fp32_macros =
    " -DMIOPEN_USE_FP16=0 -DMIOPEN_USE_FP16x4=0 -DMIOPEN_USE_FP16x8=0 -DMIOPEN_USE_FP32=1 -DMIOPEN_USE_INT8=0"
    " -DMIOPEN_USE_BFP16=0 -DMIOPEN_USE_INT32=0 -DMIOPEN_USE_RNE_BFLOAT16=1 -DMIOPEN_FP8_IEEE_EXPONENT_BIAS=0"
    " -DMIOPEN_FP8_CLIPPING=1";
const std::string options_when_timed = " -DMLO_DIR_FORWARD=1" + fp32_macros + " -mcpu=gfx90a";
const std::string options_on_hit = " -DMLO_DIR_FORWARD=1" + fp32_macros + fp32_macros + " -mcpu=gfx90a";

TEST_CASE("a kernel's options are spelled with the data-type macros once and twice, and others stay as they are") {
  CHECK(miopen::spellings_of_options(options_when_timed) == Strings{options_when_timed, options_on_hit});
  CHECK(miopen::spellings_of_options(options_on_hit) == Strings{options_on_hit, options_when_timed});
  CHECK(miopen::spellings_of_options(fp32_macros).back() == fp32_macros + fp32_macros);
  const std::string own = " -DMIOPEN_USE_FP32=1 -mcpu=gfx90a";
  CHECK(miopen::spellings_of_options(fp32_macros + own).back() == fp32_macros + fp32_macros + own);
  for (const char* const other :
       {"", " -Wa,-defsym,stride_h=1 -mcpu=gfx90a", " -DMIOPEN_USE_FP16=0 -DMIOPEN_USE_FP32=1"})
    CHECK(miopen::spellings_of_options(other) == Strings{other});
}

TEST_CASE("an export has each kernel under the options that a find-db hit asks for, until its record is replaced") {
  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "db";
  const auto export_kernel = [&](const std::string& name, double time) {
    const miopen::Kernel kernel{name, options_when_timed, {"abc"}, "900150983cd24fb0d6963f7d28e17f72"};
    miopen::write_kernel_db(scratch.path() / "record.kdb", [&](const miopen::VisitKernel& add) { add(kernel); });
    const Bytes kernels = compress({bytes_in(scratch.path() / "record.kdb")});
    const miopen::Entry entry{forward_key, "A", miopen::Entry::Found{Millis{time}}, name, Origin::measured};
    miopen::SystemFolder system{folder, nullptr, expect_no_flaw};
    system.add_device({.name = "gfx90a68", .measured = {{{entry, 1, "MIOpen 3.4.0"}, &kernels}}});
    system.commit();
    Strings held;
    miopen::read_kernel_db(folder / "gfx90a68.kdb", expect_no_flaw,
                           [&](const miopen::Kernel& each) { held.push_back(each.name + each.arguments); });
    return held;
  };
  CHECK(export_kernel("a.cl.o", 2) == Strings{"a.cl.o" + options_on_hit, "a.cl.o" + options_when_timed});
  CHECK(export_kernel("b.cl.o", 1) == Strings{"b.cl.o" + options_on_hit, "b.cl.o" + options_when_timed});
}

}  // namespace
}  // namespace tunefarm::test
