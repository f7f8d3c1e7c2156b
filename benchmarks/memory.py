"""Show how the temporary memory of attention's gradient grows with the length. Nothing is run."""

import jax

from benchmarks._compare import chosen_rows, compile_for
from benchmarks.report import markdown_table
from benchmarks.sweep import Attention

LAYERS = {
    "causal": Attention(1, 4, 1000, 1000, causal=True),
    "causal, one head": Attention(1, 1, 1024, 1024, causal=True),
    "causal, short": Attention(1, 4, 400, 400, causal=True),
    "full": Attention(2, 4, 512, 512),
    "padding mask": Attention(4, 4, 512, 512, padded=True),
}


def megabytes(layer: Attention, *, tuned: bool = True) -> float:
    def gradient(*operands: jax.Array) -> object:
        out, pullback = jax.vjp(layer.attend, *operands)
        return pullback(out)

    types = [jax.ShapeDtypeStruct(shape, "float32") for shape in layer.case().shapes]
    program = compile_for(gradient, *types, tuned=tuned)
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
