// Runs and checks Lloyd steps, on one GPU or sharded over several. The number of steps is fixed, so that
// every variant does the same work, and each step keeps its labels and centres, so that each is checked.
#pragma once

#include <optional>

#include "../common/nccl.cuh"
#include "reference.cuh"

// One GPU's points, and its record of every step.
template <class T>
class Shard {
 public:
  Shard(cubench::Case& c, Implementation<T> how, Shape shape, const std::vector<T>& centres, size_t steps)
      : shape_(shape),
        points_(make_points<T>(c, shape)),
        first_centres_(c.upload(centres)),
        moved_(c.output<T>(steps * shape.centre_values())),
        labels_(c.output<int>(steps * shape.n)),
        totals_(c.output<double>(steps * shape.total_values())),
        accumulate_(how.prepare(c, points_, shape)),
        exact_ties_(how.exact_ties) {}

  [[nodiscard]] double* totals(size_t step) const { return totals_ + (step * shape_.total_values()); }

  void accumulate(size_t step, cudaStream_t stream) const {
    accumulate_(centres(step), labels(step), totals(step), stream);
  }

  void move(size_t step, cudaStream_t stream) const {
    launch_move_centres(totals(step), centres(step), moved(step), shape_, stream);
  }

  void check_own_labels(cubench::Case& c, size_t step, std::vector<double>& want) const {
    check_labels(c, shape_, points_, centres(step), labels(step), step == 0 && exact_ties_, want);
  }

  void check_own_centres(cubench::Case& c, size_t step, const std::vector<double>& want) const {
    check_centres(c, shape_, centres(step), moved(step), totals(step), want);
  }

 private:
  [[nodiscard]] const T* centres(size_t step) const { return step == 0 ? first_centres_ : moved(step - 1); }
  [[nodiscard]] T* moved(size_t step) const { return moved_ + (step * shape_.centre_values()); }
  [[nodiscard]] int* labels(size_t step) const { return labels_ + (step * shape_.n); }

  Shape shape_;
  const T* points_;
  const T* first_centres_;
  T* moved_;
  int* labels_;
  double* totals_;
  Accumulate<T> accumulate_;
  bool exact_ties_;
};

inline size_t checked_steps(size_t steps) {
  if (steps == 0 || steps > 1000) cubench::Case::skip("a fit takes from 1 to 1000 steps");
  return steps;
}

inline double flops_of(Shape shape) {
  return 2.0 * shape.n * shape.centre_values();
}

template <class T>
void run_fit(cubench::Case& c, Implementation<T> how, size_t steps) {
  const Shape shape = shape_of(c.size(0), c.size(1), c.size(2));
  const Shard<T> shard(c, how, shape, make_centres<T>(c, shape), checked_steps(steps));
  c.flops(steps * flops_of(shape));
  c.bytes(steps *
          (((shape.point_values() + (2 * shape.centre_values())) * sizeof(T)) + (shape.n * sizeof(int))));
  c.time([&](cudaStream_t stream) {
    for (size_t step = 0; step < steps; ++step) {
      shard.accumulate(step, stream);
      shard.move(step, stream);
    }
  });
  for (size_t step = 0; step < steps; ++step) {
    std::vector<double> want(shape.total_values());
    shard.check_own_labels(c, step, want);
    shard.check_own_centres(c, step, want);
  }
}

// Adds the ranks' totals on the CPU, in stream order, and hands every rank the result.
class HostReduction {
 public:
  HostReduction(cubench::Case& c, const Ranks& ranks, size_t values)
      : ranks_(ranks),
        values_(values),
        staged_(c.pinned<double>(values * ranks.count())),
        sum_(c.pinned<double>(values)) {}

  void run(const std::vector<CollectiveBuffers>& buffers, cudaStream_t timed) {
    const auto copy = [&](double* to, const double* from, int rank) {
      CUBENCH_CHECK(
          cudaMemcpyAsync(to, from, values_ * sizeof(double), cudaMemcpyDefault, ranks_.stream(rank)));
    };
    ranks_.each([&](int rank) { copy(staged_ + (rank * values_), buffers[rank].in, rank); });
    ranks_.join(timed);
    CUBENCH_CHECK(cudaLaunchHostFunc(timed, add_staged, this));
    ranks_.fork(timed);
    ranks_.each([&](int rank) { copy(buffers[rank].out, sum_, rank); });
  }

 private:
  static void add_staged(void* reduction) {
    const auto& self = *static_cast<const HostReduction*>(reduction);
    for (size_t i = 0; i < self.values_; ++i) {
      self.sum_[i] = 0;
      for (int rank = 0; rank < self.ranks_.count(); ++rank)
        self.sum_[i] += self.staged_[(rank * self.values_) + i];
    }
  }

  const Ranks& ranks_;
  size_t values_;
  double* staged_;
  double* sum_;
};

enum class Scaling : std::uint8_t { strong, weak };  // n points in all, or n on each rank
enum class Route : std::uint8_t { host, nccl };

// The size is NxDxKxSTEPSxRANKS. Ranks reduce sums and counts, so shards of any sizes give the exact means.
template <class T>
void run_sharded(cubench::Case& c, Implementation<T> how, Scaling scaling, Route route, Placement placement) {
  const Shape whole = shape_of(c.size(0), c.size(1), c.size(2));
  const size_t steps = checked_steps(c.size(3));
  const Ranks ranks = Ranks::first(c.size(4), placement);
  std::optional<Nccl> nccl;
  if (route == Route::nccl) nccl.emplace(ranks);
  HostReduction host(c, ranks, whole.total_values());

  const std::vector<T> centres = make_centres<T>(c, whole);
  std::vector<Shard<T>> shards;
  double flops = 0;
  ranks.each([&](int rank) {
    const size_t n = scaling == Scaling::weak ? whole.n : (whole.n + rank) / ranks.count();
    const Shape shape = shape_of(n, whole.d, whole.k);
    shards.emplace_back(c, how, shape, centres, steps);
    flops += steps * flops_of(shape);
  });
  c.flops(flops);

  c.time([&](cudaStream_t timed) {
    ranks.fork(timed);
    for (size_t step = 0; step < steps; ++step) {
      std::vector<CollectiveBuffers> totals;
      ranks.each([&](int rank) {
        shards[rank].accumulate(step, ranks.stream(rank));
        totals.push_back({shards[rank].totals(step), shards[rank].totals(step)});
      });
      if (nccl) {
        nccl->run(Collective::all_reduce, totals, whole.total_values());
      } else {
        host.run(totals, timed);
      }
      ranks.each([&](int rank) { shards[rank].move(step, ranks.stream(rank)); });
    }
    ranks.join(timed);
  });

  for (size_t step = 0; step < steps; ++step) {
    std::vector<double> want(whole.total_values());
    ranks.each([&](int rank) { shards[rank].check_own_labels(c, step, want); });
    ranks.each([&](int rank) { shards[rank].check_own_centres(c, step, want); });
  }
}
