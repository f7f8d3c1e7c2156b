// A contraction of two arrays, in whatever order their axes are.
#pragma once

#include "multiply.h"

// How many pieces to cut each of `tasks` into, so that every thread gets the same share.
inline Index pieces_for(Index tasks, Index threads) {
  Index pieces = 1;
  while (tasks * pieces % threads && tasks * pieces < 6 * threads) pieces++;
  return pieces;
}

inline void product(Call& call) {
  enum { kA, kB, kC, kArrays };
  const Axes batch(call, kArrays), rows(call, kArrays), inner(call, kArrays),
      columns(call, kArrays);
  Scratch scratch;
  const Matrix a{call.input(0), rows.in(kA, scratch), inner.in(kA, scratch)};
  const Matrix b{call.input(1), inner.in(kB, scratch), columns.in(kB, scratch)};
  const Axis c_rows = rows.in(kC, scratch), c_columns = columns.in(kC, scratch);
  const Index size = batch.size * rows.size * columns.size;
  const double work = double(batch.size) * (rows.size + 8) * (columns.size + 8) * (inner.size + 8);

  const Split ns = Split::of_about(kBlockWidth, columns.size, kPanel);
  const Index blocks = batch.size * ns.count * ceil_div(rows.size, 64);
  const Split ks = Split::into(PartialSums::count_for(blocks, inner.size / 1024), inner.size, 16);
  const Index tall = ceil_div(rows.size, 768), tasks = batch.size * ks.count * ns.count * tall;
  const Split ms =
      Split::into(tall * pieces_for(tasks, call.threads_for(work)), rows.size, kTileRows);
  const Split batches = Split::of_about(Index(2e5 * batch.size / work) + 1, batch.size);

  const PartialSums sums(call.outputs[0], size, ks.count);
  call.parallel(batches.count * ks.count * ns.count * ms.count, work, [&](Index task) {
    const Range m = ms[take_digit(task, ms.count)], n = ns[take_digit(task, ns.count)];
    const Index part = take_digit(task, ks.count);
    const Range k = ks[part], some = batches[task];
    for (Index i = some.start; i < some.stop(); i++) {
      Matrix left = a.from(m.start, k.start), right = b.from(k.start, n.start);
      left.data += batch.offset(kA, i), right.data += batch.offset(kB, i);
      const Target c{sums[part] + batch.offset(kC, i), c_rows, c_columns};
      multiply(left, right, c.from(m.start, n.start), m.size, n.size, k.size);
    }
  });
  sums.finish(call);
}
