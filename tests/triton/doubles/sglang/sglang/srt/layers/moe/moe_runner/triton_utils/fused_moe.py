"""A test double, with some of the parameters of SGLang's launcher. Like that, it quantises the activations itself."""

import torch
from server_double import launch


def invoke_fused_moe_kernel(
    A, B, bias, C, A_scale, B_scale, B_zp, topk_weights, topk_ids, sorted_token_ids, expert_ids, num_tokens_post_padded,
    mul_routed_weight, top_k, config, compute_type, use_fp8_w8a8, block_shape=None, filter_expert=True,
):  # fmt: skip
    if use_fp8_w8a8:
        groups = A.float().view(len(A), -1, block_shape[1])
        A_scale = groups.abs().amax(2) / 448
        A = (groups / A_scale[:, :, None]).to(torch.float8_e4m3fn).view(A.shape)
    tables = (sorted_token_ids, expert_ids, num_tokens_post_padded)
    launch(A, B, C, A_scale, B_scale, topk_weights if mul_routed_weight else None, tables, top_k, block_shape, config)
