// Wide 3x3 convolutions by Winograd's F(4x4, 3x3), with a quarter of the multiplications.
//
// A tile of 4x4 results reads 6x6 pixels. Both it and the filter are taken as polynomials, whose
// values at six points along each axis multiply one by one: 36 matrix products over the channels.
//
// Terms cancel on the way back, so a result gets the rounding of the largest in its tile, and any
// NaN. Wherever that would show, the direct sums are taken instead.
#pragma once

#include <cmath>

#include "convolution.h"

namespace winograd {

// The points are 0, +-kA, +-kB and infinity. These round less than the usual 1 and 2.
constexpr float kA = 0.625f, kB = 1.5f, kA2 = kA * kA, kB2 = kB * kB;
constexpr float kAtZero = 1 / (kA2 * kB2), kAtA = 0.5f / (kA2 * (kA2 - kB2)),
                kAtB = 0.5f / (kB2 * (kB2 - kA2));
constexpr float kMostCancelled = 256;  // how much smaller than the terms around it a result may be
constexpr Index kChannels = 64, kTiles = 96;  // in a block

template <int kCount>
using Line = std::array<Vector, kCount>;

INLINE Line<6> from_pixels(const Line<6>& d) {
  Vector even_a = d[4] - kB2 * d[2], odd_a = d[3] - kB2 * d[1];
  Vector even_b = d[4] - kA2 * d[2], odd_b = d[3] - kA2 * d[1];
  return {even_a - kA2 * (d[2] - kB2 * d[0]),
          even_a + kA * odd_a,
          even_a - kA * odd_a,
          even_b + kB * odd_b,
          even_b - kB * odd_b,
          d[5] - kB2 * d[3] - kA2 * odd_a};
}

INLINE Line<6> from_taps(const Line<3>& w) {
  Vector a = kAtA * w[0] + kAtA * kA2 * w[2], b = kAtB * w[0] + kAtB * kB2 * w[2];
  return {kAtZero * w[0],       a + kAtA * kA * w[1], a - kAtA * kA * w[1],
          b + kAtB * kB * w[1], b - kAtB * kB * w[1], w[2]};
}

INLINE Line<4> to_results(const Line<6>& m) {
  Vector even_a = m[1] + m[2], odd_a = m[1] - m[2], even_b = m[3] + m[4], odd_b = m[3] - m[4];
  return {m[0] + even_a + even_b, kA * odd_a + kB * odd_b, kA2 * even_a + kB2 * even_b,
          m[5] + kA * kA2 * odd_a + kB * kB2 * odd_b};
}

// The transposes of the last two, for the weights' gradient.
INLINE Line<6> from_results(const Line<4>& g) {
  Vector even_a = g[0] + kA2 * g[2], odd_a = g[1] + kA2 * g[3];
  Vector even_b = g[0] + kB2 * g[2], odd_b = g[1] + kB2 * g[3];
  return {g[0], even_a + kA * odd_a, even_a - kA * odd_a, even_b + kB * odd_b, even_b - kB * odd_b,
          g[3]};
}

INLINE Line<3> to_taps(const Line<6>& m) {
  Vector a = kAtA * (m[1] + m[2]), b = kAtB * (m[3] + m[4]);
  return {kAtZero * m[0] + a + b, kAtA * kA * (m[1] - m[2]) + kAtB * kB * (m[3] - m[4]),
          m[5] + kA2 * a + kB2 * b};
}

// Applies a transform along both axes of a square, for each vector of `channels`. The last
// vector may overlap the one before.
template <int kIn, int kOut, Line<kOut> (*kAlong)(const Line<kIn>&), class Read, class Write>
INLINE void transform(Index channels, Read read, Write write) {
  for (Index next = 0; next < channels; next += kLanes) {
    const Index c = std::min(next, channels - kLanes);
    Line<kIn> half[kOut];
    UNROLL
    for (int x = 0; x < kIn; x++) {
      Line<kIn> column;
      UNROLL
      for (int y = 0; y < kIn; y++) column[y] = read(y * kIn + x, c);
      const Line<kOut> done = kAlong(column);
      UNROLL
      for (int y = 0; y < kOut; y++) half[y][x] = done[y];
    }
    UNROLL
    for (int y = 0; y < kOut; y++) {
      const Line<kOut> done = kAlong(half[y]);
      UNROLL
      for (int x = 0; x < kOut; x++) write(y * kOut + x, c, done[x]);
    }
  }
}

// A matrix for each of the 36 points. They are an odd number of cache lines apart.
struct Planes {
  Index width, stride;
  float* data;

  Planes(Scratch& scratch, Index rows, Index columns)
      : width(round_up(columns, kLanes)),
        stride(round_up(rows * width, 32) + 16),
        data(scratch.take(36 * stride)) {}
  Target operator[](Index point) const { return {data + point * stride, width}; }

  auto reader(Index row) const {
    return [at = data + row * width, step = stride](int point, Index c) {
      return load(at + point * step + c);
    };
  }
  auto writer(Index row) const {
    return [at = data + row * width, step = stride](int point, Index c, Vector v) {
      store(at + point * step + c, v);
    };
  }
};

inline Point tiles_of(const Images& images) {
  return {images.size[0], 1, ceil_div(images.size[2], 4), ceil_div(images.size[3], 4)};
}

inline Point corner_of(Index tile, const Point& tiles, const Point& shift = {}) {
  const Point at = point_at(tile, tiles);
  return {at[0], 0, 4 * at[2] + shift[2], 4 * at[3] + shift[3]};
}

// The pixels of a square. Those outside the image point to `outside`.
template <int kSide, class T>
INLINE std::array<T*, kSide * kSide> square_at(T* data, const Images& images, const Point& corner,
                                               T* outside) {
  std::array<T*, kSide * kSide> pixels;
  const Point strides = images.strides();
  const Index start = dot(corner, strides);
  UNROLL
  for (int y = 0; y < kSide; y++) {
    UNROLL
    for (int x = 0; x < kSide; x++) {
      const bool is_inside = uint64_t(corner[2] + y) < uint64_t(images.size[2]) &&
                             uint64_t(corner[3] + x) < uint64_t(images.size[3]);
      pixels[y * kSide + x] = is_inside ? data + start + y * strides[2] + x * strides[3] : outside;
    }
  }
  return pixels;
}

template <int kSide, Line<6> (*kAlong)(const Line<kSide>&)>
void transform_tiles(const Planes& to, const float* data, const Images& images, Index channels,
                     const Point& tiles, Range some, const Point& shift) {
  static constexpr float kZeros[4 * kChannels] = {};
  for (Index i = 0; i < some.size; i++) {
    const auto pixels =
        square_at<kSide>(data, images, corner_of(some.start + i, tiles, shift), kZeros);
    auto read = [&](int pixel, Index c) { return load(pixels[pixel] + c); };
    transform<kSide, 6, kAlong>(channels, read, to.writer(i));
  }
}

inline void transform_filters(const Planes& to, Matrix filters, Index rows, Index columns,
                              bool mirrored) {
  Scratch scratch;
  constexpr Index kRows = 16;
  float* taps = scratch.take(kRows * 9 * to.width);
  for (Index first = 0; first < rows; first += kRows) {
    const Index count = std::min(kRows, rows - first), step = mirrored ? -to.width : to.width;
    copy(taps, to.width, filters.from(9 * first, 0), 9 * count, columns);
    for (Index i = 0; i < count; i++) {
      const float* filter = taps + (9 * i + (mirrored ? 8 : 0)) * to.width;
      auto read = [&](int tap, Index c) { return load(filter + tap * step + c); };
      transform<3, 6, from_taps>(columns, read, to.writer(first + i));
    }
  }
}

// Whether the direct sums would cost more.
inline bool pays(const Convolution& conv, const Images& results) {
  const Point ones{1, 1, 1, 1};
  if (conv.kernel != Point{1, 1, 3, 3} || conv.stride != ones || conv.dilation != ones)
    return false;
  if (conv.groups > 1 || conv.input.size[1] > 1 || conv.output.size[1] > 1) return false;
  const double inputs = conv.input.channels, outputs = conv.output.channels;
  const double tiles = volume(tiles_of(results));
  const double transforms = 2.0 * kLanes / inputs + 2.0 * kLanes / outputs + 16 / tiles;
  return std::min(inputs, outputs) >= 16 &&
         36 * tiles * (1.2 + transforms) < 9 * volume(results.size);
}

// Takes the direct sums for the listed tiles.
inline void redo(const Direction& way, const std::vector<Index>& listed, const Point& shift,
                 const float* source, const float* weights, float* target, Index channels) {
  Scratch scratch;
  const Pass& pass = way.passes[0];
  const Index depth = way.source.channels, count = listed.size();
  const Point tiles = tiles_of(way.target), strides = strides_of({count, 1, 6, 6}, depth);
  float* squares = scratch.take(count * 36 * depth);
  Index *reads = scratch.take<Index>(count * 16), *writes = scratch.take<Index>(count * 16);
  Index pixels = 0, taps[9];
  for (Index i = 0; i < count; i++) {
    const Box square{corner_of(listed[i], tiles, shift), {1, 1, 6, 6}};
    copy_box(squares + i * strides[0], depth, source, way.source, square, depth);
    for (Index pixel = 0; pixel < 16; pixel++) {
      const Point at = corner_of(listed[i], tiles, {0, 0, pixel / 4, pixel % 4});
      if (at[2] >= way.target.size[2] || at[3] >= way.target.size[3]) continue;
      reads[pixels] = dot({i, 0, pixel / 4, pixel % 4}, strides);
      writes[pixels++] = dot(at, way.target.strides());
    }
  }
  for (Index t = 0; t < 9; t++) taps[t] = dot(pass.shifts[t], strides) - dot(shift, strides);
  multiply({squares, reads, each_tap(scratch, depth, 1, taps, 9)},
           way.filters(scratch, weights, pass, depth), {target, writes}, pixels, channels,
           9 * depth);
}

inline void convolve_tiles(const Direction& way, Range some, const float* source,
                           const float* weights, float* target, Index channels) {
  const Pass& pass = way.passes[0];
  const bool mirrored = pass.shifts[8] < pass.shifts[0];
  const Point tiles = tiles_of(way.target), shift = pass.shifts[mirrored ? 8 : 0];
  Scratch scratch;
  const Planes sums(scratch, some.size, channels);
  const Split depths = Split::of_about(kChannels, way.source.channels, kLanes);
  for (Index block = 0; block < depths.count; block++) {
    Scratch inner;
    const Range k = depths[block];
    const Planes pixels(inner, some.size, k.size), filters(inner, k.size, channels);
    transform_tiles<6, from_pixels>(pixels, source + k.start, way.source, k.size, tiles, some,
                                    shift);
    const Matrix taps = way.filters(inner, weights + k.start * way.source_stride, pass, k.size);
    transform_filters(filters, taps, k.size, channels, mirrored);
    for (Index i = 0; i < 36; i++) {
      multiply(pixels[i], filters[i], sums[i], some.size, channels, k.size, block > 0);
    }
  }
  std::vector<Index> doubtful;
  float* outside = scratch.take(channels);
  for (Index i = 0; i < some.size; i++) {
    const auto pixels = square_at<4>(target, way.target, corner_of(some.start + i, tiles), outside);
    Vector sizes[16] = {}, total = {};
    transform<6, 4, to_results>(channels, sums.reader(i), [&](int pixel, Index c, Vector v) {
      store(pixels[pixel] + c, v), sizes[pixel] += magnitude(v);
    });
    for (Vector size : sizes) total += size;
    const float least = sum_of_lanes(total) / (16 * kMostCancelled);
    bool is_sound = least < INFINITY;
    for (int p = 0; p < 16; p++)
      is_sound &= pixels[p] == outside || sum_of_lanes(sizes[p]) >= least;
    if (!is_sound) doubtful.push_back(some.start + i);
  }
  if (!doubtful.empty()) redo(way, doubtful, shift, source, weights, target, channels);
}

inline void convolve(Call& call, const Convolution& conv, const Direction& way, const float* source,
                     const float* weights) {
  const Split blocks = Split::of_about(kChannels, way.target.channels, 16);
  const Index tiles = volume(tiles_of(way.target)), others = conv.stack * blocks.count;
  const Index pieces = ceil_div(tiles, kTiles), threads = call.threads_for(conv.work());
  const Split chunks = Split::into(pieces * pieces_for(others * pieces, threads), tiles, kTileRows);
  call.parallel(others * chunks.count, conv.work(), [&](Index task) {
    const Range block = blocks[take_digit(task, blocks.count)];
    const Range some = chunks[take_digit(task, chunks.count)];
    convolve_tiles(way, some, source + way.source.start(task),
                   weights + task * conv.weights() + block.start * way.target_stride,
                   call.outputs[0] + way.target.start(task) + block.start, block.size);
  });
}

// As the direct `weight_gradient_of`, over some tiles. Returns whether the result is sound.
inline bool weight_gradient_of(const Convolution& conv, const WeightBlock& block, Range some) {
  Scratch scratch;
  const Point tiles = tiles_of(conv.output), shift{0, 0, -conv.before[2], -conv.before[3]};
  const Planes sums(scratch, block.inputs, block.outputs);
  const Split chunks = Split::of_about(kTiles, some.size);
  for (Index chunk = 0; chunk < chunks.count; chunk++) {
    Scratch inner;
    const Range k{some.start + chunks[chunk].start, chunks[chunk].size};
    const Planes x(inner, k.size, block.inputs), g(inner, k.size, block.outputs);
    transform_tiles<6, from_pixels>(x, block.input, conv.input, block.inputs, tiles, k, shift);
    transform_tiles<4, from_results>(g, block.output, conv.output, block.outputs, tiles, k, {});
    for (Index i = 0; i < 36; i++) {
      multiply(x[i].transposed(), g[i], sums[i], block.inputs, block.outputs, k.size, chunk > 0);
    }
  }
  float* taps = scratch.take(9 * block.inputs * sums.width);
  Vector sizes[9] = {}, terms = {};
  for (Index i = 0; i < block.inputs; i++) {
    Vector own = {};
    auto read = [&own, from = sums.reader(i)](int point, Index c) {
      const Vector v = from(point, c);
      if (point % 7 == 0) own += magnitude(v);  // the diagonal stands for the rest
      return v;
    };
    transform<6, 3, to_taps>(block.outputs, read, [&](int tap, Index c, Vector v) {
      store(taps + (9 * i + tap) * sums.width + c, v), sizes[tap] += magnitude(v);
    });
    terms += own;
  }
  copy(block.weights, conv.filter(), Matrix{taps, sums.width}.transposed(), block.outputs,
       9 * block.inputs);
  const float least = sum_of_lanes(terms) / (6 * kMostCancelled);
  return std::all_of(sizes, sizes + 9, [&](Vector size) {
    return sum_of_lanes(size) >= least && sum_of_lanes(size) < INFINITY;
  });
}

inline void weight_gradient(Call& call, const Convolution& conv) {
  std::atomic<bool> is_sound{true};
  for_weight_blocks(call, conv, Split::of_about(kChannels, conv.input.channels, 16),
                    Split::of_about(kChannels, conv.output.channels, 16),
                    volume(tiles_of(conv.output)), kTiles,
                    [&](const WeightBlock& block, Range some) {
                      if (is_sound && !weight_gradient_of(conv, block, some)) is_sound = false;
                    });
  if (!is_sound) weight_gradient_directly(call, conv);
}

}  // namespace winograd
