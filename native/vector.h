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

using Index = int64_t;
constexpr Index kLanes = LANES;
typedef float Vector __attribute__((vector_size(4 * LANES)));
typedef int32_t Integers __attribute__((vector_size(4 * LANES)));

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

INLINE Vector load(const float* from) {
  Vector v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

INLINE void store(float* to, Vector v) { std::memcpy(to, &v, sizeof v); }
INLINE Vector splat(float x) { return x - Vector{}; }
INLINE Vector magnitude(Vector v) { return (Vector)((Integers)v & 0x7fffffff); }

INLINE float sum_of_lanes(Vector v) {
  float sum = 0;
  UNROLL for (int i = 0; i < kLanes; i++) sum += v[i];
  return sum;
}

// For short runs, where a call of memcpy would cost more than the copy.
INLINE void copy_run(float* to, const float* from, Index count) {
  if (count < kLanes) {
    UNROLL for (int i = 0; i < kLanes - 1; i++) {
      if (i < count) to[i] = from[i];
    }
    return;
  }
  for (Index i = 0; i < count - kLanes; i += kLanes) store(to + i, load(from + i));
  store(to + count - kLanes, load(from + count - kLanes));
}

// exp(x), for an x that is NaN or not positive.
INLINE Vector exp_of_negative(Vector x) {
  constexpr float kRounder = 12582912.f + 127;  // leaves a biased exponent in the lowest bits
  Vector shifted = x * 1.44269504f + kRounder, n = shifted - kRounder;
  Vector r = x - n * 0.693359375f + n * 2.12194440e-4f;  // log(2) in two parts
  Vector series = splat(1.f / 5040);
  for (float c : {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1.f, 1.f}) series = series * r + c;
  Vector power = (Vector)(((Integers)shifted & 0xff) << 23);
  return x < -87.3f ? Vector{} : series * power;
}

template <int kBlock, size_t... kLane>
INLINE void exchange_blocks(Vector& a, Vector& b, std::index_sequence<kLane...>) {
  Vector low{(kLane & kBlock ? b[kLane ^ kBlock] : a[kLane])...};
  Vector high{(kLane & kBlock ? b[kLane] : a[kLane ^ kBlock])...};
  a = low, b = high;
}

template <int kBlock = kLanes / 2>
INLINE void transpose(Vector (&square)[kLanes]) {
  UNROLL for (int i = 0; i < kLanes; i++) {
    if (!(i & kBlock)) {
      exchange_blocks<kBlock>(square[i], square[i | kBlock], std::make_index_sequence<kLanes>());
    }
  }
  if constexpr (kBlock > 1) transpose<kBlock / 2>(square);
}
