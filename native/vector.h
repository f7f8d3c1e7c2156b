// Vectors of floats, as wide as the instruction set that this file is compiled for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

// Any width runs on any processor, so -DLANES=16 tests AVX-512's shapes without AVX-512.
#ifndef LANES
#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif
#endif

#define INLINE inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define UNROLL_TWICE _Pragma("GCC unroll 2")

using Index = int64_t;
constexpr Index kLanes = LANES;
typedef float Vector __attribute__((vector_size(4 * LANES)));
typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

INLINE Vector load(const float* from) {
  Vector v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

INLINE void store(float* to, Vector v) { std::memcpy(to, &v, sizeof v); }
INLINE Vector splat(float x) { return x - Vector{}; }
INLINE Vector magnitude(Vector v) { return (Vector)((Bits)v & 0x7fffffff); }

INLINE float sum_of_lanes(Vector v) {
  float sum = 0;
  UNROLL
  for (int i = 0; i < kLanes; i++) sum += v[i];
  return sum;
}

// For short runs, where a call of memcpy would cost more than the copy.
INLINE void copy_run(float* to, const float* from, Index count) {
  if (count < kLanes) {
    UNROLL
    for (int i = 0; i < kLanes - 1; i++) {
      if (i < count) to[i] = from[i];
    }
    return;
  }
  for (Index i = 0; i < count - kLanes; i += kLanes) store(to + i, load(from + i));
  store(to + count - kLanes, load(from + count - kLanes));
}

// exp(x) in place, for an x that is NaN or not positive. The steps of several vectors take turns,
// since each waits for the one before.
template <int kCount>
INLINE void exp_of_negative(Vector (&x)[kCount]) {
  constexpr float kLog2E = 1.44269504f, kRounder = 12582912.f + 127;  // leaves a biased exponent
  Vector shifted[kCount], rest[kCount], series[kCount];
  UNROLL
  for (int i = 0; i < kCount; i++) {
    shifted[i] = x[i] * kLog2E + kRounder, rest[i] = x[i] * kLog2E - (shifted[i] - kRounder);
    series[i] = splat(0.00132647273f);
  }
  // A minimax fit of 2 ** rest, from -1/2 to 1/2.
  UNROLL
  for (float c : {0.00967151277f, 0.0555073374f, 0.240222421f, 0.693146978f, 1.f}) {
    UNROLL
    for (int i = 0; i < kCount; i++) series[i] = series[i] * rest[i] + c;
  }
  UNROLL
  for (int i = 0; i < kCount; i++) {
    x[i] = x[i] < -87.f ? Vector{} : series[i] * (Vector)((Bits)shifted[i] << 23);
  }
}

template <int kBlock, size_t... kLane>
INLINE void exchange_blocks(Vector& a, Vector& b, std::index_sequence<kLane...>) {
  Vector low{(kLane & kBlock ? b[kLane ^ kBlock] : a[kLane])...};
  Vector high{(kLane & kBlock ? b[kLane] : a[kLane ^ kBlock])...};
  a = low, b = high;
}

template <int kBlock = kLanes / 2>
INLINE void transpose(Vector (&square)[kLanes]) {
  UNROLL
  for (int i = 0; i < kLanes; i++) {
    if (!(i & kBlock)) {
      exchange_blocks<kBlock>(square[i], square[i | kBlock], std::make_index_sequence<kLanes>());
    }
  }
  if constexpr (kBlock > 1) transpose<kBlock / 2>(square);
}
