// The memory that the program's kernels can reach.
#pragma once

#include <map>
#include <string_view>

#include "../replay/values.hpp"
#include "driver_api.hpp"

namespace cubench::tracer {

struct Region {
  enum class Kind : std::uint8_t { device, managed, pinned };

  Count address;
  Count bytes;
  Kind kind;
  CUcontext context;
  std::string_view variable{};  // its name, if it is one
  CUmodule module = nullptr;    // likewise
};

class Memory {
 public:
  // It takes the place of any region that it overlaps.
  void add(const Region& region) {
    remove(region.address, region.bytes);
    if (region.bytes > 0) regions_.emplace(region.address, region);
  }

  // Removes the regions that start in the range.
  void remove(Count address, Count bytes = 1) {
    regions_.erase(regions_.lower_bound(address), regions_.lower_bound(address + bytes));
  }

  template <class Test>
  void remove_if(Test test) {
    for (auto at = regions_.begin(); at != regions_.end();) at = test(at->second) ? regions_.erase(at) : ++at;
  }

  // Null if none holds the address.
  [[nodiscard]] const Region* holding(Count address) const {
    auto after = regions_.upper_bound(address);
    if (after == regions_.begin()) return nullptr;
    const Region& region = (--after)->second;
    return address - region.address < region.bytes ? &region : nullptr;
  }

  [[nodiscard]] const std::map<Count, Region>& regions() const { return regions_; }

 private:
  std::map<Count, Region> regions_;
};

}  // namespace cubench::tracer
