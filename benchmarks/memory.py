"""Show how the temporary memory of attention's gradient grows with the length. Nothing is run."""

from functools import partial

from benchmarks._compare import chosen_rows, compile_for
from benchmarks.attention import Layer, gradient, operands
from benchmarks.report import markdown_table

LAYERS = {
    "causal": Layer(1, 4, 1000, 1000, causal=True),
    "causal, one head": Layer(1, 1, 1024, 1024, causal=True),
    "causal, short": Layer(1, 4, 400, 400, causal=True),
    "full": Layer(2, 4, 512, 512),
    "padding mask": Layer(4, 4, 512, 512, padded=True),
}


def megabytes(layer: Layer, *, tuned: bool = True) -> float:
    program = compile_for(partial(gradient, layer), *operands(layer), tuned=tuned)
    return program.memory_analysis().temp_size_in_bytes / 1e6


def main() -> None:
    rows = []
    for name, layer in chosen_rows(LAYERS, __doc__):
        longer = layer._replace(queries=10 * layer.queries, keys=10 * layer.keys)
        before, after, plain = megabytes(layer), megabytes(longer), megabytes(longer, tuned=False)
        shape = [layer.batch, layer.heads, layer.queries, layer.features]
        sizes = f"{before:.1f}", f"{after:.1f}", f"{after / before:.1f}x", f"{plain:.0f}"
        rows.append([name, str(shape), *sizes])
    header = ["attention", "query", "MB", "MB at 10x the length", "growth", "plain at 10x (MB)"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
