"""Show how each workload's time divides between the library's steps, with `fl.profile`."""

import importlib

import jax
import numpy as np

import functorch_lite as fl
from benchmarks import workloads
from benchmarks._compare import chosen_rows
from benchmarks.report import markdown_table


def largest_shares(profile: fl.graph.Profile) -> str:
    shares = ((row.op, row.seconds / profile.seconds) for row in profile.by_op())
    return ", ".join(f"{op} {share:.0%}" for op, share in shares if share >= 0.02)


def main() -> None:
    names, rows = workloads.SYNTHETIC + workloads.REAL_MODELS, []
    for name, _ in chosen_rows(dict.fromkeys(names), __doc__):
        workload = importlib.import_module(f"{workloads.__name__}.{name}")
        inputs = jax.device_put(workload.make_inputs(np.random.default_rng(0)))
        arguments = jax.tree.map(fl.Tensor, inputs)
        rows.append([name, largest_shares(fl.profile(workload.fl_step, *arguments))])
    print(markdown_table(["workload", "steps that take 2% or more, both passes together"], rows))


if __name__ == "__main__":
    main()
