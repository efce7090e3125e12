// Training or backward with SPLITS blocks for each group of features: for too few features to fill the device. One
// kernel leaves each block's sums in the workspace. In the next, every block adds them up and writes its output.
#include "passes.h"

using namespace bnorm;

__global__ void __launch_bounds__(BLOCK)
    bnorm_sum(BNORM_PARAMETERS, unsigned features, unsigned inner, unsigned samples, Sums* shares) {
  const Member member{{features, inner, samples}};
  const Pass<direction> pass{BNORM_OPERANDS, member.view, member.feature()};
  Sums sums{};
  member.for_each_sample(blockIdx.y, SPLITS, [&](unsigned at) { sums += pass.terms(at); });
  sums = member.total(sums);
  if (member.is_leader()) shares[blockIdx.y * features + member.feature()] = sums;
}

__global__ void __launch_bounds__(BLOCK)
    bnorm_map(BNORM_PARAMETERS, unsigned features, unsigned inner, unsigned samples, const Sums* shares) {
  const Member member{{features, inner, samples}};
  Pass<direction> pass{BNORM_OPERANDS, member.view, member.feature()};
  Sums sums{};
  for (unsigned split = member.rank; split < SPLITS; split += Member::team) {
    sums += shares[split * features + member.feature()];
  }
  pass.finish(member.total(sums));
  member.for_each_sample(blockIdx.y, SPLITS, [&](unsigned at) { pass.map(at); });
  if (member.is_leader() && blockIdx.y == 0) pass.record();
}
