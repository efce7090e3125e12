"""The configs of the servers' kernels, as parts of a manifest.

They are those of vLLM's own tuners, without the ones that cannot fit or are the same as another. One space serves both
vendors: a 0 leaves an option out of the launch and of the exported file.
"""

from __future__ import annotations

_IS_AMD = "device.backend == 'hip'"

_COMMON_CONSTRAINTS = [
    f"{_IS_AMD} or (BLOCK_SIZE_N >= 32 and num_warps >= 4 and GROUP_SIZE_M != 4)",
    f"not {_IS_AMD} or (num_stages == 2 and GROUP_SIZE_M <= 32)",
    f"{_IS_AMD} or waves_per_eu == 0",
    f"(matrix_instr_nonkdim != 0) == (kpack != 0) and (kpack == 0 or ({_IS_AMD} and weights == 'plain'))",
    "matrix_instr_nonkdim <= min(BLOCK_SIZE_M, BLOCK_SIZE_N)",
    "BLOCK_SIZE_K >= (16 if weights == 'plain' else 32)",
    # The MoE launcher cuts a longer step to the block's side, and the GEMM would give it the wrong scale.
    "block_k == 0 or (BLOCK_SIZE_K <= min(block_n, block_k) and block_k % BLOCK_SIZE_K == 0)",
    # No tile has more rows to fill than there are tokens. Tensor cores may still prefer 64.
    "BLOCK_SIZE_M <= 64 or BLOCK_SIZE_M < 2 * tokens",
    # The sums must fit in registers, and all but one of the stages in shared memory.
    "BLOCK_SIZE_M * BLOCK_SIZE_N <= 256 * max(32, device.warp_size) * num_warps",
    "(BLOCK_SIZE_M + BLOCK_SIZE_N) * BLOCK_SIZE_K * (2 if weights == 'plain' else 1) * (num_stages - 1) <= "
    "device.shared_bytes",
]


def space(is_moe: bool) -> dict[str, object]:
    """Its default is what vLLM falls back on, so a record's speed-up is over having no file."""

    def default(blocked: str, few_tokens: int, many_tokens: int) -> str:
        return f"{blocked} if block_k > 0 else {few_tokens} if tokens <= E else {many_tokens}" if is_moe else blocked

    largest_step = "128 if min(block_n, block_k) >= 128 else 64 if min(block_n, block_k) >= 64 else 32"
    params = [
        ("BLOCK_SIZE_M", [16, 32, 64, 128, 256], default("64", 16, 64)),
        ("BLOCK_SIZE_N", [16, 32, 64, 128, 256], default("128", 32, 64)),
        ("BLOCK_SIZE_K", [16, 32, 64, 128, 256], default(f"({largest_step})", 64, 32)),
        ("GROUP_SIZE_M", [1, 4, 8, 16, 32, 64], default("32", 1, 8)),
        ("num_warps", [1, 2, 4, 8], "4"),
        ("num_stages", [2, 3, 4, 5], f"2 if {_IS_AMD} else 3" if is_moe else "2"),
        ("waves_per_eu", [0, 1, 2, 4], "0"),
        ("matrix_instr_nonkdim", [0, 16, 32], "0"),
        ("kpack", [0, 1, 2], "0"),
    ]
    # On NVIDIA's GPUs, a step of 32 and a group of 8 are there for the default alone.
    is_default = "BLOCK_SIZE_M == 64 and BLOCK_SIZE_N == 64 and BLOCK_SIZE_K == 32 and GROUP_SIZE_M == 8"
    is_usual = "GROUP_SIZE_M != 8 and BLOCK_SIZE_K >= (32 if 0 < min(block_n, block_k) < 64 else 64)"
    return {
        "params": [{"name": name, "values": values, "default": usual} for name, values, usual in params],
        "constraints": [*_COMMON_CONSTRAINTS, f"{_IS_AMD} or ({is_usual}) or ({is_default})"],
    }
