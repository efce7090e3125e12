"""Times each kernel on a GPU, with the configs that `triton.autotune` picks or that `tunefarm exec --use` serves.

usage: race.py SIZE   (the SIZE that program.py was captured with)
"""

import sys

import torch
import triton.testing
from kernels import gather, matmul, scatter_add, softmax

size = int(sys.argv[1])
torch.set_default_device("cuda")
a, b = (torch.randn(size + more, size + 8, dtype=torch.float16) for more in (0, 16))
x, sums, values = torch.randn(size // 3, size + 2), torch.zeros(size), torch.randn(size * size // 4)
table, bins = torch.randn(7 * size), torch.randint(size, values.shape)
calls = {
    "matmul": lambda: matmul(a, b.T),
    "softmax": lambda: softmax(x),
    "scatter_add": lambda: scatter_add(sums, bins, values),
    "gather": lambda: gather(table, bins),
}
print(", ".join(f"{name} {1000 * triton.testing.do_bench(call):.1f} us" for name, call in calls.items()))
