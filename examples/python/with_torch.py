"""plugpu works inside PyTorch, on its stream and its memory. Nothing waits until the printing."""

import torch

import plugpu

device = plugpu.Device.parse("cuda:0")
with torch.cuda.stream(torch.cuda.Stream()):
    stream = plugpu.Stream.adopt(device, torch.cuda.current_stream().cuda_stream)
    with stream.as_current():
        noise = torch.empty(1000, 1000, device="cuda:0")
        plugpu.Generator(42).uniform(plugpu.Array.from_dlpack(noise))

        weights = plugpu.Array.zeros(device, (1000,))
        weights.fill(0.5)
        product = noise @ torch.from_dlpack(weights)
    print(f"mean {product.mean().item():.0f}")
