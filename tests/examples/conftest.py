import sys
from unittest import mock

import pytest


@pytest.fixture
def timm(monkeypatch):
    """timm imports torchvision, which its ResNets never call."""
    parts = ["", ".datasets", ".ops", ".ops.misc", ".transforms", ".transforms.functional"]
    for part in parts:
        monkeypatch.setitem(sys.modules, f"torchvision{part}", mock.MagicMock())
    sys.modules["torchvision.ops.misc"].FrozenBatchNorm2d = type("FrozenBatchNorm2d", (), {})
    return pytest.importorskip("timm", reason="run pip install --no-deps timm")
