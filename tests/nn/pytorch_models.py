"""Models as people write them for PyTorch. test_ports.py also runs this file with our imports."""

import math
from dataclasses import dataclass

import torch
import torch.nn as nn
import torch.nn.functional as F


@dataclass
class GPTConfig:
    context: int = 8
    vocabulary: int = 11
    layers: int = 2
    heads: int = 2
    width: int = 8
    dropout: float = 0.0


class CausalAttention(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.config = config
        self.qkv = nn.Linear(config.width, 3 * config.width, bias=False)
        self.out = nn.Linear(config.width, config.width)
        self.drop = nn.Dropout(config.dropout)
        size = config.context
        self.register_buffer("mask", torch.tril(torch.ones(size, size)).view(1, 1, size, size))

    def forward(self, x):
        batch, length, width = x.size()
        q, k, v = (
            part.view(batch, length, self.config.heads, -1).transpose(1, 2)
            for part in self.qkv(x).split(width, dim=2)
        )
        scores = q @ k.transpose(-2, -1) / math.sqrt(k.size(-1))
        scores = scores.masked_fill(self.mask[:, :, :length, :length] == 0, float("-inf"))
        mixed = self.drop(F.softmax(scores, dim=-1)) @ v
        return self.out(mixed.transpose(1, 2).contiguous().view(batch, length, width))


class GPTBlock(nn.Module):
    def __init__(self, config):
        super().__init__()
        width = config.width
        self.norm, self.attention = nn.LayerNorm(width), CausalAttention(config)
        self.mlp = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))

    def forward(self, x):
        x = x + self.attention(self.norm(x))
        return x + self.mlp(x)


class GPT(nn.Module):
    def __init__(self, config=None):
        super().__init__()
        config = config or GPTConfig()
        self.body = nn.ModuleDict(
            {
                "tokens": nn.Embedding(config.vocabulary, config.width),
                "positions": nn.Embedding(config.context, config.width),
                "blocks": nn.ModuleList([GPTBlock(config) for _ in range(config.layers)]),
            }
        )
        self.head = nn.Linear(config.width, config.vocabulary, bias=False)
        self.body.tokens.weight = self.head.weight
        self.apply(self._init_weights)
        for name, parameter in self.named_parameters():
            if name.endswith("out.weight"):
                torch.nn.init.normal_(parameter, std=0.2 / math.sqrt(2 * config.layers))
        self.size = sum(parameter.numel() for parameter in self.parameters())

    def _init_weights(self, module):
        if isinstance(module, nn.Linear | nn.Embedding):
            torch.nn.init.normal_(module.weight, mean=0.0, std=0.2)
        if isinstance(module, nn.Linear) and module.bias is not None:
            torch.nn.init.zeros_(module.bias)

    def forward(self, tokens, targets):
        positions = torch.arange(0, tokens.size(1), dtype=torch.long, device=tokens.device)
        x = self.body.tokens(tokens) + self.body.positions(positions)
        for block in self.body.blocks:
            x = block(x)
        logits = self.head(x)
        return F.cross_entropy(logits.view(-1, logits.size(-1)), targets.view(-1), ignore_index=-1)


class Residual(nn.Module):
    def __init__(self, inputs, outputs, stride, norm_layer):
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, stride=stride, padding=1, bias=False)
        self.norm = norm_layer(outputs)
        self.relu = nn.ReLU(inplace=True)
        self.shortcut = nn.Sequential()
        if stride != 1:
            self.shortcut = nn.Conv2d(inputs, outputs, kernel_size=1, stride=stride, bias=False)

    def forward(self, x):
        out = self.norm(self.conv(x))
        out += self.shortcut(x)
        return self.relu(out)


class ResNet(nn.Module):
    def __init__(self, norm_layer=nn.BatchNorm2d):
        super().__init__()
        self._norm_layer, self.width = norm_layer, 3
        self.stages = nn.Sequential(*[self._make_stage(*stage) for stage in [(3, 1), (4, 2)]])
        self.pool = nn.AdaptiveAvgPool2d((1, 1))
        self.fc = nn.Linear(self.width, 5)
        self.criterion = nn.CrossEntropyLoss(weight=torch.linspace(1, 2, 5))
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
            elif isinstance(module, nn.BatchNorm2d):
                nn.init.constant_(module.weight, 0.5)

    def _make_stage(self, width, stride):
        stage, self.width = Residual(self.width, width, stride, self._norm_layer), width
        return stage

    def forward(self, images, labels):
        features = torch.flatten(self.pool(self.stages(images)), 1)
        return self.criterion(self.fc(features), labels)


class Tagger(nn.Module):
    def __init__(self, words=11, tags=5, width=4):
        super().__init__()
        self.width = width
        self.embedding = nn.Embedding(words, width, padding_idx=0)
        self.lstm = nn.LSTM(width, width, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * width, tags)
        for name, parameter in self.lstm.named_parameters():
            if "weight_hh" in name:
                nn.init.orthogonal_(parameter)

    def forward(self, words, tags):
        self.lstm.flatten_parameters()
        start = next(self.parameters()).new_zeros(2, len(words), self.width)
        lengths = (words != 0).sum(1).cpu()
        packed = nn.utils.rnn.pack_padded_sequence(
            self.embedding(words), lengths, batch_first=True, enforce_sorted=False
        )
        packed, _ = self.lstm(packed, (start, start))
        hidden, _ = nn.utils.rnn.pad_packed_sequence(packed, True, total_length=words.size(1))
        scores = F.log_softmax(self.output(hidden), dim=-1)
        return F.nll_loss(scores.permute(0, 2, 1), tags.masked_fill(words == 0, -100))
