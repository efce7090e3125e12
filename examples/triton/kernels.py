"""Four autotuned Triton kernels, written with no thought of tunefarm."""

# Triton compiles a kernel's annotations, so those have only the ones that it needs.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-decorators

import torch
import triton
import triton.language as tl


@triton.autotune(
    configs=[
        triton.Config({"BLOCK_M": 32, "BLOCK_N": 32, "BLOCK_K": 32}, num_warps=2, num_stages=2),
        triton.Config({"BLOCK_M": 64, "BLOCK_N": 32, "BLOCK_K": 32}, num_warps=4, num_stages=2),
        triton.Config({"BLOCK_M": 64, "BLOCK_N": 64, "BLOCK_K": 64}, num_warps=4, num_stages=2),
        triton.Config({"BLOCK_M": 128, "BLOCK_N": 128, "BLOCK_K": 32}, num_warps=8, num_stages=2),
    ],
    key=["M", "N", "K"],
)
@triton.jit
def matmul_kernel(
    a,
    b,
    c,
    M,
    N,
    K,
    b_row,
    b_column,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in range(0, K, BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        left = tl.load(a + rows * K + k[None, :], mask=(rows < M) & (k[None, :] < K), other=0.0)
        right = tl.load(b + k[:, None] * b_row + columns * b_column, mask=(k[:, None] < K) & (columns < N), other=0.0)
        total += tl.dot(left, right)
    tl.store(c + rows * N + columns, total.to(c.dtype.element_ty), mask=(rows < M) & (columns < N))


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    c = a.new_empty(a.shape[0], b.shape[1])
    matmul_kernel[lambda meta: (triton.cdiv(c.shape[0], meta["BLOCK_M"]), triton.cdiv(c.shape[1], meta["BLOCK_N"]))](
        a, b, c, *c.shape, a.shape[1], *b.stride()
    )
    return c


@triton.jit
def normalised(values):
    powers = tl.exp(values - tl.max(values, axis=1)[:, None])
    return powers / tl.sum(powers, axis=1)[:, None]


@triton.autotune(configs=[triton.Config({"ROWS": rows}, num_warps=4) for rows in (2, 4, 8)], key=["width"])
@triton.heuristics({"WIDTH": lambda arguments: triton.next_power_of_2(arguments["width"])})
@triton.jit
def softmax_kernel(x, y, height, width, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    rows = tl.minimum(tl.program_id(0) * ROWS + tl.arange(0, ROWS), height - 1)[:, None]
    columns = tl.arange(0, WIDTH)[None, :]
    values = tl.load(x + rows * width + columns, mask=columns < width, other=-float("inf"))
    tl.store(y + rows * width + columns, normalised(values), mask=columns < width)


def softmax(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    softmax_kernel[lambda meta: (triton.cdiv(len(x), meta["ROWS"]),)](x, y, *x.shape)
    return y


@triton.autotune(
    configs=[triton.Config({"BLOCK": block}) for block in (128, 256, 1024)], key=["n"], restore_value=["sums"]
)
@triton.jit
def scatter_add_kernel(sums, bins, values, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(sums + tl.load(bins + at, mask=at < n, other=0), tl.load(values + at, mask=at < n), mask=at < n)


def scatter_add(sums: torch.Tensor, bins: torch.Tensor, values: torch.Tensor) -> None:
    scatter_add_kernel[lambda meta: (triton.cdiv(len(bins), meta["BLOCK"]),)](sums, bins, values, len(bins))


@triton.autotune(configs=[triton.Config({"BLOCK": block}) for block in (128, 256, 1024)], key=["n"])
@triton.jit
def gather_kernel(table, indices, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(table + tl.load(indices + at, mask=at < n, other=0)), mask=at < n)


def gather(table: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    out = table.new_empty(len(indices))
    gather_kernel[lambda meta: (triton.cdiv(len(indices), meta["BLOCK"]),)](table, indices, out, len(indices))
    return out
