#include "support/driver.hpp"
#include "support/gate.hpp"

namespace plugpu::test {
namespace {

VENDOR_CASE("the kernels for other types than float wait for a use only if they need compiling") {
  const Driver driver(vendor);
  Generator generator(1);
  Buffer<float> floats(driver.device(0), 8);
  generator.normal(floats);
  fill(floats, 0.5F);
  CHECK(norm(floats.view(0, 4)) == 1);
  CHECK(driver->census(0).modules == (is_cuda(vendor) ? 2 : 1));

  Buffer<BFloat16> narrow(driver.device(0), 8);
  generator.normal(narrow);
  CHECK(driver->census(0).modules == 2);
  CHECK(norm(Buffer<double>::from(driver.device(0), {3, 4})) == 5);
  CHECK(driver->census(0).modules == 2);
}

TEST_CASE("cuda: a first 16-bit draw does not block behind a wait for another backend") {
  const Driver driver(cuda);
  allow_backend("cpu");
  const Stream producer(Device::parse("cpu:0"));
  const Stream consumer(driver.device(0));
  const StreamGuard on_stream(consumer);
  Buffer<Float16> values(driver.device(0), 8);
  Gate gate(producer);
  consumer.wait(producer.record());
  Generator(1).uniform(values, 1, 2);
  CHECK_FALSE(consumer.is_done());
  gate.open();
  CHECK(values.to_vector().back() >= 1.0F);
}

}  // namespace
}  // namespace plugpu::test
