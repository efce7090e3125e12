"""Calls each kernel and checks it against PyTorch. usage: program.py [SIZE]"""

import multiprocessing
import os
import sys

import torch
from kernels import gather, matmul, scatter_add, softmax

DEVICE = "cpu" if os.environ.get("TRITON_INTERPRET") == "1" else "cuda"
SIZE = int(sys.argv[1]) if len(sys.argv) > 1 else 48


def check(name: str, got: torch.Tensor, expected: torch.Tensor) -> None:
    print(name, "is right" if torch.allclose(got.float(), expected, rtol=0.01, atol=0.01) else "is WRONG", flush=True)


def look_up() -> None:
    torch.manual_seed(1)
    table = torch.randn(7 * SIZE, device=DEVICE)
    indices = torch.randint(len(table), (SIZE * SIZE // 4,), device=DEVICE)
    check("gather", gather(table, indices), table[indices])


def main() -> None:
    torch.manual_seed(0)
    a, b = (torch.randn(SIZE + more, SIZE + 8, device=DEVICE, dtype=torch.float16) / 4 for more in (0, 16))
    for _ in range(3):
        check("matmul", matmul(a, b.T), a.float() @ b.T.float())
    x = torch.randn(SIZE // 3, SIZE + 2, device=DEVICE)
    check("softmax", softmax(x), x.softmax(1))

    sums, values = torch.randn(SIZE, device=DEVICE), torch.randn(SIZE * SIZE // 4, device=DEVICE)
    bins = torch.randint(SIZE, values.shape, device=DEVICE)
    expected = sums.index_add(0, bins, values)
    scatter_add(sums, bins, values)
    check("scatter_add", sums, expected)

    child = multiprocessing.get_context("spawn").Process(target=look_up)
    child.start()
    child.join()
    sys.exit(child.exitcode)


if __name__ == "__main__":
    main()
