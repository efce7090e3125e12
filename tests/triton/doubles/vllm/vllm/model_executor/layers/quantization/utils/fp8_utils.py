"""A test double of vLLM's block-FP8 launcher."""

import torch
from server_double import launch


def get_w8a8_block_fp8_configs(N, K, block_n, block_k):
    return None


def w8a8_triton_block_scaled_mm(A, B, As, Bs, block_size, output_dtype):
    C = A.new_empty((len(A), len(B)), dtype=output_dtype)
    config = get_w8a8_block_fp8_configs(*B.shape, *block_size)[len(A)]
    blocks = -(-len(A) // config["BLOCK_SIZE_M"])
    tables = (torch.arange(blocks * config["BLOCK_SIZE_M"]), torch.zeros(blocks, dtype=int), torch.tensor([len(A)]))
    launch(A, B[None], C, As, Bs, None, tables, 1, block_size, config)
    return C
