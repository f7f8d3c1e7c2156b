"""The peak memory of `fl.load` on a sharded checkpoint, on Linux: `python -m benchmarks.loading`.

Each case runs in a new process, and reports how far its resident memory rose during the load.
"""

import json
import multiprocessing
import re
import tempfile
from pathlib import Path

import jax
import numpy as np
from safetensors.numpy import save_file

import functorch_lite as fl

# 400 MiB of float32, half of it in one embedding, which is what a second copy would show in.
SHARDS = [{"embedding": (51200, 1024)}, {f"layers.{i}": (1024, 1024) for i in range(50)}]
SHAPES = {key: shape for shard in SHARDS for key, shape in shard.items()}


def write(folder: Path) -> None:
    shard_of = {}
    for number, shard in enumerate(SHARDS, 1):
        name = f"model-{number:05}-of-{len(SHARDS):05}.safetensors"
        save_file({key: np.ones(shape, np.float32) for key, shape in shard.items()}, folder / name)
        shard_of |= dict.fromkeys(shard, name)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shard_of}))


def memory(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(folder: str, dtype: str | None) -> None:
    like = dtype and {key: jax.ShapeDtypeStruct(shape, dtype) for key, shape in SHAPES.items()}
    fl.ones(1).item()  # starts JAX's backend
    before = memory("VmRSS")
    size = sum(x.nbytes for x in jax.tree.leaves(fl.load(folder, like)))
    ratio = (memory("VmHWM") - before) / size
    print(f"{f'like in {dtype}' if dtype else 'flat dict'}: {size / 2**20:.0f} MiB, {ratio:.2f}x")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        for dtype in None, "float32", "bfloat16":
            process = multiprocessing.get_context("spawn").Process(
                target=measure, args=(folder, dtype)
            )
            process.start()
            process.join()
            if process.exitcode:
                raise SystemExit(process.exitcode)


if __name__ == "__main__":
    main()
