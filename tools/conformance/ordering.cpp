#include "conformance/ordering.hpp"

namespace plugpu::conformance {

void expect_copy_ordered_on_both(Device destination, Device source) {
  const std::string direction =
      fmt::format("after a copy from {} to {}", source.to_string(), destination.to_string());
  {
    Handover scene(source, destination);
    const MultiStreamGuard on_streams({scene.producer, scene.consumer});
    scene.gate().open_soon();
    copy(scene.seen, scene.shared);
    expect_same(scene.seen.to_vector(), scene.fresh, direction + ", whose source was busy");
  }
  const Buffer<Word> overwriting = settled_buffer(source);
  Buffer<Word> origin = settled_buffer(source);
  const Words sent = origin.to_vector();
  Handover scene(destination, source);
  const MultiStreamGuard on_streams({scene.producer, scene.consumer});
  scene.gate().open_soon();
  copy(scene.shared, origin);
  copy(origin, overwriting);
  expect_same(scene.shared.to_vector(), sent,
              direction + ", whose destination was busy and whose source was written next");
}

void expect_consumer_waits(Handover& scene) {
  const bool on_one_device = scene.seen.device() == scene.shared.device();
  // Between two devices a copy would bring an order of its own, and hide a wait that does nothing.
  if (on_one_device) {
    copy_on(scene.consumer, scene.seen, scene.shared);
  } else {
    copy_on(scene.consumer, scene.seen.view(0, 1), scene.seen.view(1, 1));
  }
  scene.gate().expect_holds_back(scene.consumer, "a stream that waits for an event");
  scene.gate().open();
  scene.consumer.synchronize();
  scene.gate().expect_awaited("synchronizing a stream that waits for an event");
  expect_same((on_one_device ? scene.seen : scene.shared).to_vector(), scene.fresh,
              "in what a stream read after it had waited for the writer's event");
}

}  // namespace plugpu::conformance
