"""A timm transformer block, run so that its attention is quick on a CPU and can be read out."""

from typing import Any

from torch import Tensor
from torch.nn import functional as F


def project(block: Any, x: Tensor, queries: int | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The block's first `queries` queries, its keys and its values, each (B, heads, tokens, head width)."""
    attn = block.attn
    qkv = attn.qkv(block.norm1(x)).unflatten(-1, (3, attn.num_heads, -1))
    q, k, v = qkv.permute(2, 0, 3, 1, 4).unbind()
    return attn.q_norm(q[:, :, :queries]), attn.k_norm(k), v


def attention_weights(q: Tensor, k: Tensor) -> Tensor:
    """(B, heads, queries, tokens); each row adds up to 1."""
    weights: Tensor = (q * q.shape[-1] ** -0.5) @ k.mT
    return weights.softmax(-1)


def run_block(block: Any, x: Tensor, queries: int | None = None) -> Tensor:
    """The block's output for the first `queries` tokens, or for all."""
    q, k, v = project(block, x, queries)
    # At these lengths the CPU's fused kernel is several times slower than two products.
    attended = F.scaled_dot_product_attention(q, k, v) if x.is_cuda else attention_weights(q, k) @ v
    attended = attended.transpose(1, 2).flatten(2)  # The heads side by side.
    x = x[:, :queries] + block.ls1(block.attn.proj(block.attn.norm(attended)))
    out: Tensor = x + block.ls2(block.mlp(block.norm2(x)))
    return out
