// The k-means cases. Sizes begin NxDxK: points, coordinates, centres.
#include "fit.cuh"
#include "library.cuh"
#include "plain.cuh"
#include "tuned.cuh"

namespace {

// The shape of the k-means program in the Tartan benchmarks is 50 coordinates and 100 centres, in f64.
constexpr const char* kTartan = "1000000x50x100";
constexpr const char* kTartanFull = "8000000x50x100";

template <class T>
constexpr Implementation<T> kPlain{"plain", plain::prepare<T>, true};
template <class T>
constexpr Implementation<T> kTuned{"tuned", tuned::prepare<T>, true};
// cuBLAS may add up two equal columns in different orders.
template <class T>
constexpr Implementation<T> kLibrary{"library", library::prepare<T>, false};

// Every listed shape of a type, of which `defaults` run without --full.
template <class T>
void add_steps(Implementation<T> how, const Sizes& defaults) {
  Sizes shapes = {"1000003x2x2", "1000003x3x1000", "262147x100x37",
                  "65537x512x2", "65537x301x777",  "65537x512x4096"};
  const Sizes main = sizeof(T) == 8
                         ? Sizes{kTartan, kTartanFull}
                         : Sizes{"4194304x16x16", "1048576x32x64", "1048576x128x256", "1048576x128x1024"};
  shapes.insert(shapes.begin(), main.begin(), main.end());
  for (const std::string& shape : defaults) std::erase(shapes, shape);
  const std::string tail = std::string(how.name) + "/" + type_name<T>();
  cubench::add("lloyd/" + tail, [=](cubench::Case& c) { run_fit(c, how, 1); }, defaults, shapes);
  cubench::add("fit/" + tail, [=](cubench::Case& c) { run_fit(c, how, c.size(3)); }, {},
               {sizeof(T) == 8 ? "1000000x50x100x20" : "1048576x32x64x20"});
}

void add_sharded(const std::string& operation, Scaling scaling, Route route, Placement placement,
                 const std::string& shape, const Sizes& rank_counts) {
  Sizes sizes;
  for (const std::string& ranks : rank_counts) sizes.push_back(shape + "x5x" + ranks);
  const auto run = [=](cubench::Case& c) { run_sharded(c, kTuned<double>, scaling, route, placement); };
  cubench::add(operation + "/tuned/f64", run, {}, sizes);
}

}  // namespace

CUBENCH_CASES() {
  add_steps(kPlain<double>, {kTartan});
  add_steps(kTuned<double>, {kTartan});
  add_steps(kLibrary<double>, {});
  add_steps(kPlain<float>, {"1048576x32x64"});
  add_steps(kTuned<float>, {"4194304x16x16", "1048576x32x64", "1048576x128x256"});
  add_steps(kLibrary<float>, {});

  const Sizes gpus = {"1", "2", "4", "8"};
  add_sharded("strong_host", Scaling::strong, Route::host, Placement::spread, kTartanFull, gpus);
  add_sharded("strong_nccl", Scaling::strong, Route::nccl, Placement::spread, kTartanFull, gpus);
  add_sharded("weak_host", Scaling::weak, Route::host, Placement::spread, kTartan, gpus);
  add_sharded("weak_nccl", Scaling::weak, Route::nccl, Placement::spread, kTartan, gpus);
  add_sharded("folded_strong_host", Scaling::strong, Route::host, Placement::folded, kTartan, {"3"});
  add_sharded("folded_weak_host", Scaling::weak, Route::host, Placement::folded, kTartan, {"2"});
}
