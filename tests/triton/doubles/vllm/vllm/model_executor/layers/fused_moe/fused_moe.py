"""A test double, with some of the parameters of vLLM's launcher."""

from server_double import launch


def dispatch_fused_moe_kernel(
    A, B, C, A_scale, B_scale, B_zp, topk_weights, sorted_token_ids, expert_ids, num_tokens_post_padded,
    mul_routed_weight, top_k, config, compute_type, use_fp8_w8a8, block_shape=None, B_bias=None,
):  # fmt: skip
    tables = (sorted_token_ids, expert_ids, num_tokens_post_padded)
    launch(A, B, C, A_scale, B_scale, topk_weights if mul_routed_weight else None, tables, top_k, block_shape, config)
