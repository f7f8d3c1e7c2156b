"""Small models, written once for this library and for PyTorch."""

import numpy as np

import functorch_lite as fl
from functorch_lite import nn


def draw(*shape, seed=0):
    return fl.tensor(np.random.default_rng(seed).standard_normal(shape, np.float32))


def network(nn):
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.fc, self.act = nn.Linear(4, 4), nn.ReLU()

        def forward(self, x):
            return x + self.act(self.fc(x))

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.blocks = nn.ModuleList([Block(), Block()])
            self.squash, self.head = nn.Tanh(), nn.Linear(4, 4)

        def forward(self, x):
            for block in self.blocks:
                x = self.squash(block(x))
            return self.head(x)

    return Network()


with fl.rng(0):
    MODEL = network(nn)
X = draw(3, 4)


def loss(model, x):
    return model(x).square().sum()


def twin(model, theirs):
    """A PyTorch module with the model's weights."""
    import torch

    state = {name: torch.tensor(np.asarray(x)) for name, x in model.state_dict().items()}
    theirs.load_state_dict(state)
    return theirs


def transformer(layers, width=8):
    with fl.rng(0):
        layer = nn.TransformerEncoderLayer(width, 2, 2 * width, dropout=0.0, batch_first=True)
        return nn.TransformerEncoder(layer, layers)
