// The goodness-of-fit harness of every family.
#pragma once

#include <gtest/gtest.h>
#include <tracery/distributions/checker.h>

namespace tracery::testing {

// Draws that could not be compared with the density count as a failure.
inline void expect_sound(const Distribution& distribution, const CheckOptions& options = {}) {
  const CheckReport report = check_distribution(distribution, options);
  EXPECT_TRUE(report.passed()) << distribution.name() << "\n" << report;
  for (const std::string& line : report.skipped) {
    EXPECT_FALSE(line.starts_with("fit")) << distribution.name() << " skipped " << line;
  }
}

}  // namespace tracery::testing
