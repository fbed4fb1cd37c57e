#include "ops/gemm_on_host.hpp"

#include <algorithm>
#include <plugpu/sdk/float_environment.hpp>
#include <plugpu/sdk/matrix_product.hpp>
#include <vector>

#include "platform/workers.hpp"
#include "transfer/staged_copy.hpp"

namespace plugpu::core {
namespace {

// A copy on the host of a matrix on the device, without its gaps. Every type fits into a double.
class HostMatrix {
 public:
  HostMatrix(Stream& stream, plugpu_type type, std::uint64_t rows, std::uint64_t columns)
      : stream_(stream), type_(type), rows_(rows), columns_(columns), values_(rows * columns) {}

  double* row(std::uint64_t index) { return values_.data() + index * columns_; }

  void download(const void* memory, std::uint64_t stride, std::uint32_t transpose_flag) {
    if (values_.empty()) {
      return;
    }
    const bool is_transposed = transpose_flag != 0;
    sdk::detail::visit_real(type_, [&]<class Stored>(Stored) {
      std::vector<Stored> stored(values_.size());
      const Region on_device = region_at(memory, is_transposed ? rows_ : columns_, stride);
      copy_pageable(stream_, on_device.packed_at({nullptr, stored.data()}), on_device);
      const sdk::DefaultFloatEnvironment environment;
      for (std::size_t index = 0; index < stored.size(); ++index) {
        values_[is_transposed ? index % rows_ * columns_ + index / rows_ : index] =
            static_cast<double>(stored[index]);
      }
    });
  }

  void upload(void* memory, std::uint64_t stride) {
    sdk::detail::visit_real(type_, [&]<class Stored>(Stored) {
      std::vector<Stored> stored(values_.size());
      {
        const sdk::DefaultFloatEnvironment environment;
        std::ranges::transform(values_, stored.begin(),
                               [](double value) { return static_cast<Stored>(value); });
      }
      const Region on_device = region_at(memory, columns_, stride);
      copy_pageable(stream_, on_device, on_device.packed_at({nullptr, stored.data()}));
    });
  }

 private:
  [[nodiscard]] Region region_at(const void* memory, std::uint64_t row_length,
                                 std::uint64_t stride) const {
    const std::size_t element = sdk::real_size(type_);
    return {{&stream_.device, memory},
            values_.size() / row_length,
            row_length * element,
            stride * element};
  }

  Stream& stream_;
  plugpu_type type_;
  std::uint64_t rows_;
  std::uint64_t columns_;
  std::vector<double> values_;
};

class HostProduct {
 public:
  // As in BLAS, the factors are not read if they cannot matter.
  HostProduct(Stream& stream, const plugpu_matrix_product& batch)
      : batch_(batch),
        depth_(batch.alpha == 0 ? 0 : batch.k),
        a_(stream, batch.factor_type, batch.m, depth_),
        b_(stream, batch.factor_type, depth_, batch.n),
        c_(stream, batch.result_type, batch.m, batch.n) {}

  void compute(std::uint64_t index) {
    const plugpu_matrix_product product = sdk::detail::product_at(batch_, index);
    if (index == 0 || product.a_batch_stride != 0) {
      a_.download(product.a, product.a_stride, product.flags & PLUGPU_GEMM_TRANSPOSE_A);
    }
    if (index == 0 || product.b_batch_stride != 0) {
      b_.download(product.b, product.b_stride, product.flags & PLUGPU_GEMM_TRANSPOSE_B);
    }
    if (product.beta != 0) {
      c_.download(product.c, product.c_stride, 0);
    }
    const auto task = [](void* self, std::uint64_t row) {
      static_cast<HostProduct*>(self)->compute_row(row);
    };
    parallel_for(product.m, task, this);
    c_.upload(product.c, product.c_stride);
  }

 private:
  void compute_row(std::uint64_t row) {
    const sdk::DefaultFloatEnvironment environment;
    const std::uint64_t columns = batch_.n;
    double* sums = c_.row(row);
    for (std::uint64_t column = 0; column < columns; ++column) {
      sums[column] = batch_.beta == 0 ? 0 : batch_.beta * sums[column];
    }
    for (std::uint64_t step = 0; step < depth_; ++step) {
      const double weight = batch_.alpha * a_.row(row)[step];
      const double* terms = b_.row(step);
      for (std::uint64_t column = 0; column < columns; ++column) {
        sums[column] += weight * terms[column];
      }
    }
  }

  const plugpu_matrix_product& batch_;
  std::uint64_t depth_;
  HostMatrix a_;
  HostMatrix b_;
  HostMatrix c_;
};

}  // namespace

void gemm_on_host(Stream& stream, const plugpu_matrix_product& batch) {
  HostProduct product(stream, batch);
  for (std::uint64_t index = 0; index < batch.batch_count; ++index) {
    product.compute(index);
  }
  stream.wait();
}

}  // namespace plugpu::core
