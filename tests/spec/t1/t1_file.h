#pragma once

#include <fmt/format.h>

#include <string>

#include "common/base/files.h"

namespace tunefarm::test {

// A T1 file in KTT's dialect for y[i] += a * x[i], as text for a test to change.
class T1File {
 public:
  // Replaces the first `from`, which must occur.
  T1File& with(std::string_view from, std::string_view to) {
    text_.replace(text_.find(from), from.size(), to);
    return *this;
  }
  T1File& without_reference() { return with("ReferenceArguments", "Ignored"); }

  fs::path write(const fs::path& folder) const {
    write_file(folder / "factor.h", "#define TIMES(a, x) ((a) * (x))\n");
    write_file(folder / "axpy.cu", R"(#include "factor.h"
extern "C" __global__ void axpy(float a, const float* x, float* y, int n) {
  extern __shared__ float staged[];
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i >= n) return;
  staged[threadIdx.x] = x[i];
  y[i] += TIMES(a, staged[threadIdx.x]);
  if (FLAW == 1 && i == 99) y[i] += 0.1f;
  if (FLAW == 2 && i == 0) y[i] = sqrtf(-a);
})");
    write_file(folder / "axpy.json", text_);
    return folder / "axpy.json";
  }

 private:
  std::string text_ = R"json({
  "ConfigurationSpace": {
    "TuningParameters": [{"Name": "BLOCK", "Type": "uint", "Values": "[32, 64]", "Default": 64},
                         {"Name": "FLAW", "Type": "int", "Values": "[0]"}],
    "Conditions": [{"Expression": "BLOCK > 0", "Parameters": []}]},
  "Budget": [],
  "KernelSpecification": {
    "Language": "CUDA", "KernelName": "axpy", "KernelFile": "axpy.cu", "CompilerOptions": [""], "Stream": null,
    "LocalSize": {"X": "BLOCK"}, "GlobalSize": {"X": "100"}, "GlobalSizeType": "OpenCL", "SharedMemory": "4 * BLOCK",
    "Arguments": [
      {"Name": "a", "Type": "float", "MemoryType": "Scalar", "FillValue": 2},
      {"Name": "x", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 100,
       "FillType": "Generator", "DataSource": "i / 4"},
      {"Name": "y", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadWrite", "Size": "100",
       "FillType": "Constant", "FillValue": 3},
      {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": "100"}],
    "ReferenceArguments": [{"Name": "r", "TargetName": "y", "FillType": "Generator", "DataSource": "3 + i / 2",
                            "ValidationThreshold": 0.01}]}})json";
};

}  // namespace tunefarm::test
