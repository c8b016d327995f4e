"""Written for a GPU, on which each assertion holds too."""

import threading

import cuda.tile as ct
import numpy as np
import torch


@ct.kernel
def double(values):
    ct.store(values, (0,), ct.load(values, (0,), (8,)) * 2)


def doubled(tensor):
    assert tensor.is_cuda and tensor.device.type == "cuda"
    ct.launch(torch.cuda.current_stream(), (1,), double, (tensor,))
    torch.cuda.synchronize()
    return tensor


class Double(torch.autograd.Function):
    @staticmethod
    def forward(_, values):
        return doubled(values.clone())

    @staticmethod
    def backward(_, gradient):
        return doubled(torch.zeros(8, device=gradient.device) + gradient)


assert torch.cuda.is_available()
host, array = torch.ones(8), np.ones(8, np.float32)
for moved in (
    host.cuda(),
    host.to("cuda"),
    host.to(device=0, dtype=torch.bfloat16),
    torch.as_tensor(array, device="cuda"),
):
    before = moved.cpu()
    assert doubled(moved.cuda()).tolist() == moved.tolist() == [2] * 8
    assert before.tolist() == host.tolist() == array.tolist() == [1] * 8
assert doubled(torch.as_tensor(host, device="cuda")).sum() == 2 * host.sum()

layer = torch.nn.Linear(8, 8, device="cuda").to("cuda:0")
Double.apply(layer(torch.randn(8, device="cuda", generator=torch.Generator("cuda")))).sum().backward()
torch.testing.assert_close(layer.bias.grad, torch.full((8,), 2.0, device="cuda"))

with torch.device("cuda"), torch.cuda.stream(torch.cuda.Stream()):
    assert doubled(torch.arange(8))[7] == 14

results = []
thread = threading.Thread(target=lambda: results.append(doubled(torch.ones(8, device="cuda")).sum()))
thread.start()
thread.join()
assert results == [16]

torch.manual_seed(0)
with torch.autocast("cuda", dtype=torch.bfloat16):
    assert layer(torch.ones(8, device="cuda")).dtype == torch.bfloat16
torch.optim.Adam(layer.parameters()).step()
