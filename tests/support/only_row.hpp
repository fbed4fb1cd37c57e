#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "support/test.hpp"

namespace plugpu::test {

// Fails the case unless exactly one row has that value.
template <typename Row, typename Text>
const Row& only_row(const std::vector<Row>& rows, Text Row::*key, const std::string& value) {
  const auto matches = [&](const Row& row) { return row.*key == value; };
  INFO(value);
  REQUIRE(std::count_if(rows.begin(), rows.end(), matches) == 1);
  return *std::find_if(rows.begin(), rows.end(), matches);
}

template <typename Row>
Row row_named(const std::vector<Row>& rows, const std::string& name) {
  return only_row(rows, &Row::name, name);
}

}  // namespace plugpu::test
