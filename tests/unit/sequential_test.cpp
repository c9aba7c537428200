#include "stats/sequential.hpp"

#include <gmock/gmock.h>

namespace cubench {
namespace {

TEST(SequentialTest, SixComparisonsNeedNineRounds) {
  EXPECT_EQ(SequentialTest(kRuntimeRisk / 6).look(0), 9U);
}

}  // namespace
}  // namespace cubench
