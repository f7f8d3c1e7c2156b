// What a kernel gets from its caller: buffers, sizes, threads and working memory.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include "vector.h"

struct Release {
  void operator()(char* block) const { operator delete(block, std::align_val_t(64)); }
};
using Block = std::unique_ptr<char, Release>;

inline Block allocate(size_t bytes) {
  return Block(static_cast<char*>(operator new(bytes, std::align_val_t(64))));
}

// Memory that lasts as long as this object. Each thread keeps a stack of it, whose pages need not
// fault again at the next call. What does not fit there comes from the heap.
class Scratch {
 public:
  Scratch() : stack_(own_stack()), mark_(stack_.used) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() { stack_.used = mark_; }

  template <class T = float>
  T* take(Index count) {
    size_t bytes = round_up(count * sizeof(T), 64);
    if (stack_.used + bytes > kStackBytes) {
      return reinterpret_cast<T*>(large_.emplace_back(allocate(bytes)).get());
    }
    return reinterpret_cast<T*>(stack_.block.get() +
                                std::exchange(stack_.used, stack_.used + bytes));
  }

 private:
#ifdef __SANITIZE_ADDRESS__
  static constexpr size_t kStackBytes = 0;  // so that the sanitizer sees where each array ends
#else
  static constexpr size_t kStackBytes = 8 << 20;
#endif
  struct Stack {
    Block block = allocate(kStackBytes);
    size_t used = 0;
  };
  static Stack& own_stack() {
    thread_local Stack stack;
    return stack;
  }

  Stack& stack_;
  size_t mark_;
  std::vector<Block> large_;
};

struct Call {
  std::vector<const void*> inputs;
  std::vector<float*> outputs;
  const int64_t* sizes;
  float scale;
  Index threads;
  std::function<void(std::function<void()>)> schedule;

  const float* input(int i) const { return static_cast<const float*>(inputs[i]); }
  Index next() { return *sizes++; }

  // How many threads are worth waking for this many multiply-adds.
  Index threads_for(double work) const { return Index(std::clamp<double>(work / 4e5, 1, threads)); }

  // Runs task(0) to task(count - 1). The caller works too, so a busy pool cannot deadlock it.
  void parallel(Index count, double work, const std::function<void(Index)>& task) const {
    struct Progress {
      std::atomic<Index> started{0}, finished{0};
      std::atomic<bool> failed{false};
    };
    auto progress = std::make_shared<Progress>();
    auto run = [progress, count, &task] {
      for (Index i; (i = progress->started++) < count; progress->finished++) {
        try {
          if (!progress->failed) task(i);
        } catch (const std::bad_alloc&) {
          progress->failed = true;
        }
      }
    };
    try {
      for (Index i = 1; i < std::min(count, threads_for(work)); i++) schedule(run);
    } catch (const std::bad_alloc&) {
      progress->failed = true;
    }
    run();
    while (progress->finished < count) std::this_thread::yield();
    if (progress->failed) throw std::bad_alloc();
  }
};

// The last digit of a task's number, which is taken off it.
inline Index take_digit(Index& number, Index base) {
  return std::exchange(number, number / base) % base;
}

struct Range {
  Index start, size;
  Index stop() const { return start + size; }
};

// `total` things in nearly equal pieces. All but the last are multiples of `unit`, and none is
// shorter than that unless the whole is.
struct Split {
  Index total, unit, count;

  static Split into(Index pieces, Index total, Index unit = 1) {
    return {total, unit, std::max<Index>(std::min(pieces, total / unit), 1)};
  }
  static Split of_about(Index size, Index total, Index unit = 1) {
    return into(ceil_div(total, size), total, unit);
  }
  Index edge(Index i) const { return i == count ? total : total / unit * i / count * unit; }
  Range operator[](Index i) const { return {edge(i), edge(i + 1) - edge(i)}; }
};

// A result that several tasks add to. Each has its own copy, and the copies are summed in order.
// Their number must follow from the shapes alone, so that the bits do not depend on the threads.
class PartialSums {
 public:
  // How many copies give enough tasks, if there are `tasks` without any and `most` can be used.
  static Index count_for(Index tasks, Index most) {
    return std::max<Index>(std::min(ceil_div(8, tasks), most > 1 ? most / 2 * 2 : 1), 1);
  }

  PartialSums(float* result, Index size, Index count)
      : result_(result), size_(size), count_(count), others_(scratch_.take((count - 1) * size)) {}

  float* operator[](Index i) const { return i ? others_ + (i - 1) * size_ : result_; }

  void finish(const Call& call) const {
    if (count_ == 1) return;
    Split pieces = Split::of_about(4096, size_, kLanes);
    call.parallel(pieces.count, 8.0 * size_ * count_, [&](Index piece) {
      Range range = pieces[piece];
      for (Index i = 1; i < count_; i++) {
        const float* part = (*this)[i];
        for (Index j = range.start; j < range.stop(); j++) result_[j] += part[j];
      }
    });
  }

 private:
  Scratch scratch_;
  float* result_;
  Index size_, count_;
  float* others_;
};
