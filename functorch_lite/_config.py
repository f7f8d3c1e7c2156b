"""A report of what this installation runs on."""

import platform
from collections import Counter
from importlib.metadata import version

import jax

from functorch_lite._kernels.native import library


def show_config() -> None:
    """Print the versions, the devices, and which native CPU kernels are in use, if any.

    Setting the environment variable FUNCTORCH_LITE_NATIVE to 0 turns those kernels off.
    """
    devices = Counter(device.device_kind for device in jax.devices())
    report = {
        **{name: version(name) for name in ("functorch-lite", "jax", "jaxlib", "numpy")},
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "devices": ", ".join(f"{count} x {kind}" for kind, count in devices.items()),
        "64-bit types": "on" if jax.enable_x64.value else "off",
        "native kernels": library.load().description,
    }
    print("\n".join(f"{name}: {value}" for name, value in report.items()))
