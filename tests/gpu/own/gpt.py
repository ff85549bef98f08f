"""A GPT and its training. `gpt.py STEPS` trains one of 111 million parameters."""

import sys

import torch
from torch import nn
from torch.nn import functional


def fused_attention(query, key, value):
    return functional.scaled_dot_product_attention(query, key, value, is_causal=True)


def masked_attention(query, key, value):
    length = query.shape[-2]
    future = torch.ones(length, length, dtype=torch.bool, device=query.device).triu(1)
    scores = query @ key.mT * query.shape[-1] ** -0.5
    return scores.masked_fill(future, -torch.inf).softmax(-1) @ value


def biased_attention(query, key, value):
    length = query.shape[-2]
    bias = query.new_full((length, length), -torch.inf).triu(1)
    return functional.scaled_dot_product_attention(query, key, value, attn_mask=bias)


class Block(nn.Module):
    def __init__(self, width, attention):
        super().__init__()
        self.attention = attention
        self.spread = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Sequential(nn.Linear(width, width), nn.Dropout(0.1))
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x):
        heads = self.spread(x).unflatten(-1, (3, -1, 64)).permute(2, 0, 3, 1, 4)
        x = x + self.merge(self.attention(*heads).transpose(1, 2).flatten(2))
        return x + self.feed(x)


class Gpt(nn.Module):
    def __init__(self, attention=fused_attention, layers=2, width=128, words=1024, length=128):
        super().__init__()
        self.words = nn.Embedding(words, width)
        nn.init.normal_(self.words.weight, std=0.02)
        self.places = nn.Parameter(0.02 * torch.randn(length, width))
        blocks = [Block(width, attention) for _ in range(layers)]
        self.blocks = nn.Sequential(*blocks, nn.LayerNorm(width))

    def forward(self, tokens):
        return functional.linear(self.blocks(self.words(tokens) + self.places), self.words.weight)


def train(model, steps, dtype=torch.bfloat16, first_scale=2.0**16):
    """The last loss. FP16 comes with a scaler, which skips a step whose gradients overflow."""
    device = model.places.device
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4)
    scaler = torch.amp.GradScaler(device.type, first_scale, enabled=dtype == torch.float16)
    for _ in range(steps):
        text = torch.randint(model.words.num_embeddings, (8, len(model.places) + 1), device=device)
        with torch.autocast(device.type, dtype):
            logits = model(text[:, :-1])
            loss = functional.cross_entropy(logits.flatten(0, 1), text[:, 1:].flatten())
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
    assert loss.isfinite()
    return loss


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.device("cuda"):
        large = Gpt(layers=12, width=768, words=32768, length=1024)
    train(large, int(sys.argv[1]))
    print(sum(weight.numel() for weight in large.parameters()))
