// The calibration's library workload: CUB's single-pass prefix sum. Bound: 8 bytes an element.
#include <cub/device/device_scan.cuh>
#include <cubench/harness.cuh>

#include "work_scale.cuh"

void run_scan(cubench::Case& c) {
  const int n = static_cast<int>(scaled(c.size()));
  const unsigned* in = c.random<unsigned>(n, 0, ~0U);
  auto* out = c.output<unsigned>(n);
  size_t temporary_bytes = 0;
  CUBENCH_CHECK(cub::DeviceScan::ExclusiveSum(nullptr, temporary_bytes, in, out, n));
  void* temporary = c.scratch<char>(temporary_bytes);
  c.bytes(2 * sizeof(unsigned) * n);
  c.time([&](cudaStream_t stream) {
    CUBENCH_CHECK(cub::DeviceScan::ExclusiveSum(temporary, temporary_bytes, in, out, n, stream));
  });
  c.expect_each(n, "each sum is the one before plus an input",
                [=] __device__(size_t i) { return out[i] == (i == 0 ? 0 : out[i - 1] + in[i - 1]); });
}

CUBENCH_CASES() {
  cubench::add("scan/library/u32", run_scan, {"33554432"});
}
