"""Small models in the styles of well-known files, with the writes that those files make.

The tests run this source twice, the second time with `torch` meaning this library.
"""

import copy
import math

import torch
import torch.nn.functional as F
from torch import nn


class Gpt(nn.Module):
    """Tied weights, scaled initialisation, rotary tables, and a cache that `forward` fills."""

    def __init__(self, width=8, length=6):
        super().__init__()
        self.embed = nn.Embedding(11, width, padding_idx=0)
        self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.head = nn.Linear(width, 11, bias=False)
        self.head.weight = self.embed.weight
        table = torch.zeros(length, width)
        angles = torch.arange(length).unsqueeze(1) * torch.exp(-torch.arange(0, width, 2) / 2)
        table[:, 0::2], table[:, 1::2] = angles.sin(), angles.cos()
        self.register_buffer("table", table)
        self.cache = torch.zeros(2, 2, 2, length, width // 2)
        self.mask = None
        self.apply(self.initialise)
        for name, p in self.named_parameters():
            if name.endswith("proj.weight"):
                with torch.no_grad():
                    p /= math.sqrt(2)

    def initialise(self, module):
        if isinstance(module, nn.Linear):
            module.weight.data.normal_(mean=0.0, std=0.5)
            if module.bias is not None:
                module.bias.data.zero_()

    def step(self, tokens, start):
        batch, count = tokens.shape
        end = start + count
        if self.mask is None or len(self.mask) < end:
            self.mask = torch.empty(end, end).fill_(-math.inf).triu_(1)
        x = self.embed(tokens)
        x += self.table[start:end]
        q, k, v = (t.view(batch, count, 2, -1).transpose(1, 2) for t in self.qkv(x).chunk(3, -1))
        keys, values = self.cache[0], self.cache[1]
        keys[:, :, start:end], values[:, :, start:end] = k, v
        scores = q @ keys[:, :, :end].clone().mT
        scores += self.mask[start:end, :end]
        mixed = scores.softmax(-1) @ values[:, :, :end].clone()
        logits = self.head(x + self.proj(mixed.transpose(1, 2).contiguous().view_as(x)))
        logits[logits < logits.topk(3).values[..., [-1]]] = -5.0
        return logits

    def forward(self, x):
        tokens = (x.flatten(1)[:, :5].abs() * 3).long()
        return torch.cat([self.step(tokens[:, :4], 0), self.step(tokens[:, 4:], 4)], 1)


def truncated_normal_(tensor, std):
    with torch.no_grad():
        edge = math.erf(2 / math.sqrt(2))
        tensor.uniform_(-edge, edge).erfinv_().mul_(std * math.sqrt(2))
        return tensor.clamp_(min=-2 * std, max=2 * std)


def drop_path(x, rate):
    keep = x.new_empty((len(x),) + (1,) * (x.ndim - 1)).bernoulli_(1 - rate)
    return x * keep.div_(1 - rate)


class Vit(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.patches = nn.Conv2d(3, width, 2, 2)
        self.token = nn.Parameter(torch.zeros(1, 1, width))
        self.places = nn.Parameter(torch.empty(1, 5, width), requires_grad=False)
        self.attention = nn.MultiheadAttention(width, 2, batch_first=True)
        truncated_normal_(self.token, 0.5)
        self.places.data.copy_(torch.linspace(0, 1, 5).view(1, 5, 1))
        weight = self.patches.weight.data
        nn.init.xavier_uniform_(weight.view(len(weight), -1))
        for p in self.patches.parameters():
            p.requires_grad = False

    def forward(self, x):
        x = self.patches(x).flatten(2).transpose(1, 2)
        x = torch.cat((self.token.expand(len(x), -1, -1), x), dim=1)
        x += self.places
        return (x + drop_path(self.attention(x, x, x)[0], 0.0))[:, 0]


class Swin(nn.Module):
    def __init__(self, size=4, window=2):
        super().__init__()
        self.window, self.qk = window, nn.Linear(3, 6)
        self.biases = nn.Parameter(torch.zeros((2 * window - 1) ** 2))
        nn.init.trunc_normal_(self.biases, std=0.5)
        grid = torch.stack(torch.meshgrid([torch.arange(window)] * 2, indexing="ij")).flatten(1)
        offsets = (grid[:, :, None] - grid[:, None, :]).permute(1, 2, 0).contiguous()
        offsets[:, :, 0] += window - 1
        offsets[:, :, 1] += window - 1
        offsets[:, :, 0] *= 2 * window - 1
        self.register_buffer("offsets", offsets.sum(-1), persistent=False)
        regions, bands = torch.zeros(1, size, size, 1), [slice(-2), slice(-2, -1), slice(-1, None)]
        for i, rows in enumerate(bands):
            for j, columns in enumerate(bands):
                regions[:, rows, columns, :] = 3 * i + j
        regions = self.windows(regions).squeeze(-1)
        mask = regions.unsqueeze(1) - regions.unsqueeze(2)
        self.register_buffer("mask", mask.masked_fill_(mask != 0, -100.0), persistent=False)

    def windows(self, x):
        w, (batch, size, _, channels) = self.window, x.shape
        x = x.view(batch, size // w, w, size // w, w, channels).permute(0, 1, 3, 2, 4, 5)
        return x.contiguous().view(-1, w * w, channels)

    def forward(self, x):
        x = self.windows(torch.roll(x.permute(0, 2, 3, 1), (-1, -1), (1, 2)).contiguous())
        q, k = self.qk(x).split(3, -1)
        scores = q @ k.mT
        scores += self.biases[self.offsets]
        scores.view(-1, *self.mask.shape).add_(self.mask)
        return scores.softmax(-1) @ x


class ConvNext(nn.Module):
    """Its residual sees the activation that comes first in the branch, as that works in place."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 1), nn.BatchNorm2d(4))
        self.branch = nn.Sequential(nn.LeakyReLU(0.2, True), nn.Conv2d(4, 4, 3, 1, 1, groups=4))
        self.head = nn.Linear(4, 2)
        self.head.weight.data.mul_(0.5)

    def forward(self, x):
        x = self.stem(x)
        out = self.branch(x)
        out += x
        return self.head(F.relu(out, inplace=True).mean([-2, -1]))


class Mamba(nn.Module):
    def __init__(self, width=4, states=2):
        super().__init__()
        self.dt, self.bc = nn.Linear(width, width), nn.Linear(width, 2 * states)
        steps = torch.exp(-3 * torch.rand(width)).clamp(min=1e-4)
        with torch.no_grad():
            self.dt.bias.copy_(steps + torch.log(-torch.expm1(-steps)))
        self.dt.bias._no_reinit = True
        self.log_a = nn.Parameter(torch.arange(1.0, states + 1).repeat(width, 1).log())
        self.log_a._no_weight_decay = True
        for p in self.parameters():
            if p.ndim == 1 and not getattr(p, "_no_reinit", False):
                nn.init.zeros_(p)

    def forward(self, x):
        x = x[:, 0]
        state, recent = x.new_zeros(2, 4, 2), x.new_zeros(2, 4, 3)
        ys = torch.empty_like(x)
        for t in range(2):
            recent.copy_(torch.roll(recent, -1, -1))
            recent[:, :, -1] = x[:, t]
            u = F.silu(recent.sum(-1))
            dt, (b, c) = F.softplus(self.dt(u))[..., None], self.bc(u)[:, None].chunk(2, -1)
            state.copy_(state.clone() * torch.exp(-dt * self.log_a.exp()) + dt * b * u[..., None])
            ys[:, t] = (state.clone() * c).sum(-1)
        return ys[:, :2]


def initialised(layer, gain):
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.constant_(layer.bias, 0.0)
    return layer


class Ppo(nn.Module):
    """A rollout into buffers, advantages computed backwards, and a target network's average."""

    def __init__(self):
        super().__init__()
        self.critic = nn.Sequential(initialised(nn.Linear(4, 1), 2**0.5), nn.Tanh())
        self.target = copy.deepcopy(self.critic).requires_grad_(False)

    def forward(self, x):
        observations, values = x[:, 0].transpose(0, 1), torch.zeros(4, 2)
        with torch.no_grad():
            for old, new in zip(self.target.parameters(), self.critic.parameters()):
                old.data.mul_(0.5).add_(new.data, alpha=0.25)
            for t in range(4):
                values[t] = self.target(observations[t]).flatten()
            advantages, running = torch.zeros_like(values), 0
            for t in reversed(range(3)):
                advantages[t] = running = 1 + 0.9 * values[t + 1] - values[t] + 0.8 * running
        advantages -= advantages.mean()
        return self.critic(observations).squeeze(-1) * advantages


class Diffusion(nn.Module):
    """A noise schedule in buffers, a residual block with a zeroed end, and a sampling loop."""

    def __init__(self):
        super().__init__()
        betas = torch.linspace(0.1, 0.3, 2)
        self.register_buffer("betas", betas.to(torch.float32))
        self.register_buffer("kept", torch.cumprod(1 - betas, 0))
        self.time = nn.Sequential(nn.Linear(4, 6), nn.SiLU(inplace=True))
        self.norm, self.conv = nn.GroupNorm(1, 3), nn.Conv2d(3, 3, 1)
        for parameter in self.conv.parameters():
            parameter.detach().mul_(0.5)

    def noise(self, x, t):
        angles = t[:, None].float() * torch.exp(-torch.arange(2) * math.log(100) / 2)
        embedding = torch.zeros(len(t), 4)
        embedding[:, 0::2], embedding[:, 1::2] = angles.sin(), angles.cos()
        scale, shift = self.time(embedding)[..., None, None].chunk(2, dim=1)
        h = self.norm(x) * (1 + scale)
        h += shift
        return self.conv(F.silu(h, inplace=True)).add_(x)

    def forward(self, x):
        for step in reversed(range(2)):
            t = torch.full((len(x),), step, dtype=torch.long)
            kept = self.kept.gather(-1, t).reshape(-1, 1, 1, 1)
            x = (x - (1 - kept).sqrt() * self.noise(x, t)) / kept.sqrt()
            x.clamp_(-2, 2)
        return x


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, grad):
        return grad.neg()


class Gan(nn.Module):
    """Initialised by `apply`, with clipped weights and a shortcut that `inplace=True` changes."""

    def __init__(self):
        super().__init__()
        self.generator = nn.Sequential(nn.ConvTranspose2d(3, 2, 2, 2), nn.BatchNorm2d(2))
        self.activation, self.critic = nn.LeakyReLU(0.2, True), nn.Conv2d(2, 2, 1)
        self.apply(self.initialise)

    @staticmethod
    def initialise(module):
        if type(module).__name__.find("Conv") != -1:
            module.weight.data.normal_(0.0, 0.2)
            module.bias.data.fill_(0)

    def forward(self, x):
        for parameter in self.critic.parameters():
            parameter.data.clamp_(-0.1, 0.1)
        for layer in self.generator._modules.values():
            x = layer(x)
        x = Reversal.apply(x) * 2
        return self.critic(self.activation(x)) + x
