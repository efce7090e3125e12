// Training or backward in one kernel: a block sums its features, then reads them again to write the output.
#include "passes.h"

using namespace bnorm;

__global__ void __launch_bounds__(BLOCK)
    bnorm_fused(BNORM_PARAMETERS, unsigned features, unsigned inner, unsigned samples) {
  const Member member{{features, inner, samples}};
  Pass<direction> pass{BNORM_OPERANDS, member.view, member.feature()};
  Sums sums{};
  member.for_each_sample(0, 1, [&](unsigned at) { sums += pass.terms(at); });
  pass.finish(member.total(sums));
  member.for_each_sample(0, 1, [&](unsigned at) { pass.map(at); });
  if (member.is_leader()) pass.record();
}
