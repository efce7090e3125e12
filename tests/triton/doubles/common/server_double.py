"""The kernel behind the test doubles of vLLM and SGLang. scripts/check-vllm tries the real vLLM."""

import triton
import triton.language as tl


@triton.jit
def grouped(
    a, b, c, a_scales, b_scales, shares, positions, owners, used, N, K, rows,
    TOP_K: tl.constexpr, SIDE: tl.constexpr,
    BLOCK_SIZE_M: tl.constexpr, BLOCK_SIZE_N: tl.constexpr, BLOCK_SIZE_K: tl.constexpr, GROUP_SIZE_M: tl.constexpr,
):  # fmt: skip
    if tl.program_id(0) * BLOCK_SIZE_M >= tl.load(used):
        return
    row = tl.load(positions + tl.program_id(0) * BLOCK_SIZE_M + tl.arange(0, BLOCK_SIZE_M))[:, None]
    column = tl.program_id(1) * BLOCK_SIZE_N + tl.arange(0, BLOCK_SIZE_N)[None, :]
    expert = tl.load(owners + tl.program_id(0))
    has_row, has_column = row < rows, (column < N) & (expert >= 0)
    total = tl.zeros((BLOCK_SIZE_M, BLOCK_SIZE_N), tl.float32)
    for start in range(0, K, BLOCK_SIZE_K):
        k = start + tl.arange(0, BLOCK_SIZE_K)
        left = tl.load(a + row // TOP_K * K + k[None, :], mask=has_row & (k[None, :] < K), other=0.0)
        right = tl.load(b + (expert * N + column) * K + k[:, None], mask=has_column & (k[:, None] < K), other=0.0)
        product = tl.dot(left, right)
        if SIDE > 0:
            steps, step = tl.cdiv(K, SIDE), start // SIDE
            product *= tl.load(a_scales + row // TOP_K * steps + step, mask=has_row, other=0.0)
            block = expert * tl.cdiv(N, SIDE) + column // SIDE
            product *= tl.load(b_scales + block * steps + step, mask=has_column, other=0.0)
        total += product
    if shares is not None:
        total *= tl.load(shares + row, mask=has_row, other=0.0)
    # A fault for the farm to find.
    tl.store(c + row * N + column, total * (2 if GROUP_SIZE_M == 64 else 1), mask=has_row & (column < N))


def launch(A, B, C, A_scale, B_scale, shares, tables, top_k, block_shape, config):
    grid = (len(tables[1]), triton.cdiv(B.shape[1], config["BLOCK_SIZE_N"]))
    side = block_shape[0] if block_shape else 0
    grouped[grid](A, B, C, A_scale, B_scale, shares, *tables, *B.shape[1:], len(A) * top_k, top_k, side, **config)
