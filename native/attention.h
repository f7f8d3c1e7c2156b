// Attention and its gradient, for a block of queries at a time.
//
// The queries lie along the lanes and each key has a row, so softmax needs no sum across a vector.
// The gradient finds the weights again, and so trusts no statistics that were rounded otherwise.
#pragma once

#include <cmath>

#include "multiply.h"

class Attention {
 public:
  explicit Attention(Call& call) : call_(call), heads_(call, kArrays) {
    for (Index* size :
         {&queries_, &keys_, &depth_, &width_, &causal_, &mask_kind_, &mask_row_, &mask_column_}) {
      *size = call.next();
    }
    blocks_ = ceil_div(queries_, kQueries);
    work_ = 2.0 * heads_.size * (queries_ + 8) * keys_ * (depth_ + 16);
  }

  // Gives the output, and each row's peak and total.
  void forward() const {
    call_.parallel(heads_.size * blocks_, work_, [&](Index task) {
      Scratch scratch;
      const Rows rows = rows_of(task / blocks_, blocks_ - 1 - task % blocks_);
      const Index first = rows.head * queries_ + rows.start;
      float *weights = scratch.take(rows.room()), peaks[kQueries], totals[kQueries];
      exponentiate(rows, weights, peaks, totals);
      float* out = call_.outputs[0] + first * width_;
      multiply(Matrix{weights, kQueries}.transposed(), operand(kValue, rows.head), {out, width_},
               rows.size, width_, rows.keys);
      for (Index i = 0; i < rows.size; i++) {
        float *row = out + i * width_, total = totals[i];
        for (Index j = 0, width = width_; j < width; j++) row[j] /= total;
        call_.outputs[1][first + i] = peaks[i], call_.outputs[2][first + i] = totals[i];
      }
    });
  }

  // Gives the gradients of query, key and value for each head.
  void backward() const {
    const Index parts = PartialSums::count_for(heads_.size, blocks_ / 2);
    const PartialSums keys(call_.outputs[1], heads_.size * keys_ * depth_, parts);
    const PartialSums values(call_.outputs[2], heads_.size * keys_ * width_, parts);
    call_.parallel(heads_.size * parts, 2.5 * work_, [&](Index task) {
      const Index part = take_digit(task, parts);
      const Target key_grad{keys[part] + task * keys_ * depth_, depth_};
      const Target value_grad{values[part] + task * keys_ * width_, width_};
      std::fill_n(key_grad.data, keys_ * depth_, 0.f);
      std::fill_n(value_grad.data, keys_ * width_, 0.f);
      for (Index block = blocks_ - 1 - part; block >= 0; block -= parts) {
        add_gradients(rows_of(task, block), key_grad, value_grad);
      }
    });
    keys.finish(call_), values.finish(call_);
  }

 private:
  enum { kQuery, kKey, kValue, kMask, kCotangent, kArrays };
  enum { kNoMask, kBoolean, kAdded };
  static constexpr Index kQueries = 48;  // whole tiles both ways, and an odd number of cache lines
  static constexpr int kKeysAtOnce = 4;

  // Some queries of a head, and how many keys they can see.
  struct Rows {
    Index head, start, size, lanes, keys;
    Index room() const { return round_up(keys, kKeysAtOnce) * kQueries; }  // for their scores
  };

  Rows rows_of(Index head, Index block) const {
    const Index start = block * kQueries, size = std::min(kQueries, queries_ - start);
    return {head, start, size, round_up(size, kLanes),
            causal_ ? std::min(keys_, start + size) : keys_};
  }

  Matrix operand(int which, Index head) const {
    return {call_.input(which) + heads_.offset(which, head), which <= kKey ? depth_ : width_};
  }

  // The product of each key, or value, with each of the rows' queries, or cotangents.
  void dots(const Rows& rows, int of_keys, int of_queries, float factor, float* to) const {
    Scratch scratch;
    const Matrix right = operand(of_queries, rows.head).from(rows.start, 0);
    const Index depth = right.rows.stride;
    float* columns = scratch.take(depth * kQueries);
    if (rows.size < kQueries) std::fill_n(columns, depth * kQueries, 0.f);
    copy(columns, kQueries, right.transposed(), depth, rows.size);
    for (Index i = 0; i < depth * kQueries; i++) columns[i] *= factor;
    multiply(operand(of_keys, rows.head), {columns, kQueries}, {to, kQueries}, rows.keys,
             rows.lanes, depth);
  }

  template <class T, class Apply>
  void apply_mask(const Rows& rows, float* scores, Apply apply) const {
    const T* mask = static_cast<const T*>(call_.inputs[kMask]) + heads_.offset(kMask, rows.head) +
                    rows.start * mask_row_;
    constexpr Index kKeys = 64;
    float by_query[kQueries * kKeys], by_key[kKeys * kQueries] = {};
    for (Index first = 0; first < rows.keys; first += kKeys) {
      const Index count = std::min(kKeys, rows.keys - first);
      for (Index i = 0; i < (mask_row_ ? rows.size : 1); i++) {
        const T* row = mask + i * mask_row_;
        if (mask_column_) std::copy_n(row + first, count, by_query + i * kKeys);
        if (!mask_column_) std::fill_n(by_query + i * kKeys, count, *row);
      }
      if (mask_row_) copy(by_key, kQueries, Matrix{by_query, kKeys}.transposed(), count, rows.size);
      for (Index k = 0; k < count; k++) {
        for (Index j = 0; j < rows.lanes; j += kLanes) {
          float* at = scores + (first + k) * kQueries + j;
          store(at,
                apply(load(at), mask_row_ ? load(by_key + k * kQueries + j) : splat(by_query[k])));
        }
      }
    }
  }

  // exp(scores - peak). A row that sees nothing gets weights of 0, a peak of 0 and a total of 1.
  void exponentiate(const Rows& rows, float* scores, float* peaks, float* totals) const {
    const Vector hidden = splat(-INFINITY);
    dots(rows, kKey, kQuery, call_.scale, scores);
    if (mask_kind_ == kBoolean) {
      apply_mask<uint8_t>(rows, scores,
                          [&](Vector s, Vector seen) { return seen != 0 ? s : hidden; });
    } else if (mask_kind_ == kAdded) {
      apply_mask<float>(rows, scores, [](Vector s, Vector bias) { return s + bias; });
    }
    for (Index k = rows.start + 1; causal_ && k < rows.keys; k++) {
      std::fill_n(scores + k * kQueries, k - rows.start, -INFINITY);
    }
    std::fill(scores + rows.keys * kQueries, scores + rows.room(), -INFINITY);
    std::fill_n(peaks, kQueries, -INFINITY);
    each_run(rows, [&](Index j, Index start, Index stop) {
      auto larger = [](Vector a, Vector b) { return a > b ? a : b; };
      Vector peak = load(peaks + j);
      for (const float* at = scores + start; at < scores + stop; at += kKeysAtOnce * kQueries) {
        peak = larger(peak, larger(larger(load(at), load(at + kQueries)),
                                   larger(load(at + 2 * kQueries), load(at + 3 * kQueries))));
      }
      store(peaks + j, peak);
    });
    std::replace(peaks, peaks + kQueries, -INFINITY, 0.f);
    std::fill_n(totals, kQueries, 0.f);
    each_run(rows, [&](Index j, Index start, Index stop) {
      Vector peak = load(peaks + j), total = {}, x[kKeysAtOnce];
      for (float* at = scores + start; at < scores + stop; at += kKeysAtOnce * kQueries) {
        UNROLL
        for (int k = 0; k < kKeysAtOnce; k++) x[k] = load(at + k * kQueries) - peak;
        exp_of_negative(x);
        UNROLL
        for (int k = 0; k < kKeysAtOnce; k++) store(at + k * kQueries, x[k]);
        total += (x[0] + x[1]) + (x[2] + x[3]);
      }
      store(totals + j, load(totals + j) + total);
    });
    std::replace(totals, totals + kQueries, 0.f, 1.f);
  }

  // Visits each vector of queries for a few keys at a time, which keeps those in the first cache
  // and long sums exact enough.
  template <class Visit>
  static void each_run(const Rows& rows, Visit visit) {
    for (Index k = 0; k < rows.keys; k += 32) {
      const Index stop = std::min(k + 32, rows.keys) * kQueries;
      for (Index j = 0; j < rows.lanes; j += kLanes) visit(j, k * kQueries + j, stop);
    }
  }

  // With P the weights and dP = g V', the scores' gradient is P * (dP - sum(P * dP)).
  void add_gradients(const Rows& rows, Target key_grad, Target value_grad) const {
    Scratch scratch;
    float *weights = scratch.take(rows.room()), *slopes = scratch.take(rows.room());
    float peaks[kQueries], totals[kQueries], means[kQueries] = {};
    exponentiate(rows, weights, peaks, totals);
    dots(rows, kValue, kCotangent, 1, slopes);
    each_run(rows, [&](Index j, Index start, Index stop) {
      Vector sum = {};
      for (Index at = start; at < stop; at += kQueries)
        sum += load(weights + at) * load(slopes + at);
      store(means + j, load(means + j) + sum);
    });
    each_run(rows, [&, scale = call_.scale](Index j, Index start, Index stop) {
      const Vector share = 1 / load(totals + j), mean = load(means + j) / load(totals + j);
      for (Index at = start; at < stop; at += kQueries) {
        const Vector weight = load(weights + at) * share;
        store(weights + at, weight),
            store(slopes + at, weight * (load(slopes + at) - mean) * scale);
      }
    });
    const Matrix p{weights, kQueries}, ds{slopes, kQueries};
    const Matrix g = operand(kCotangent, rows.head).from(rows.start, 0);
    const Matrix query = operand(kQuery, rows.head).from(rows.start, 0);
    const Target query_grad{call_.outputs[0] + (rows.head * queries_ + rows.start) * depth_,
                            depth_};
    multiply(p, g, value_grad, rows.keys, width_, rows.size, true);
    multiply(ds, query, key_grad, rows.keys, depth_, rows.size, true);
    multiply(ds.transposed(), operand(kKey, rows.head), query_grad, rows.size, depth_, rows.keys);
  }

  const Call& call_;
  Axes heads_;
  Index queries_, keys_, depth_, width_, causal_, mask_kind_, mask_row_, mask_column_, blocks_;
  double work_;
};
