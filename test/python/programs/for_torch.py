"""Written for a GPU."""

import copy
import io
import pickle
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

gpu = torch.ones(8, device="cuda")
torch.save(host, saved := io.BytesIO())
for moved in (host.to(gpu), host.type_as(gpu), host.to(gpu.device), torch.from_numpy(array).cuda()):
    assert doubled(moved).sum() == 16 and host.sum() == array.sum() == 8
for result in (
    gpu * 1,
    gpu.clone(),
    gpu.half(),
    gpu.new_ones(8),
    gpu.new_tensor([1.0] * 8),
    torch.nn.LayerNorm(8).to(gpu).weight.detach(),
    torch.nn.utils.rnn.pad_sequence([gpu])[:, 0],
    gpu[torch.arange(8)],
    torch.ones_like(gpu),
    torch.cat([gpu[:4], gpu[4:]]),
    torch.empty_like(gpu).copy_(host),
    copy.deepcopy(gpu),
    pickle.loads(pickle.dumps(gpu)),
    torch.load(io.BytesIO(saved.getvalue()), map_location="cuda"),
):
    doubled(result.to(gpu.device))
    doubled(result.cuda())
    result.cpu().zero_()
    assert result.tolist() == [4] * 8
for result in (host * 1, gpu.cpu() * 1, torch.ones_like(gpu, device="cpu"), torch.empty(8).copy_(gpu)):
    assert result.cpu() is result.to("cpu") is result.to(result.device) is result and not result.is_cuda
    assert doubled(result.cuda()).sum() == 2 * result.sum()

weights = torch.ones(8, requires_grad=True)
Double.apply(weights.cuda()).sum().cpu().backward()
assert weights.grad.device.type == "cpu" and weights.grad.tolist() == [2] * 8
assert not torch.nn.Linear(2, 2).cuda().to("cpu").weight.is_cuda and torch.nn.Linear(2, 2).cuda().weight.is_cuda

try:
    doubled(torch.full((1,), 1j, device="cuda").conj().imag)
except ValueError as error:
    assert "resolve_neg" in str(error)
else:
    raise AssertionError("a tensor with the negative bit was taken")

layer = torch.nn.Linear(8, 8, device="cuda").to("cuda:0")
Double.apply(layer(torch.randn(8, device="cuda", generator=torch.Generator("cuda")))).sum().backward()
torch.testing.assert_close(layer.bias.grad, torch.full((8,), 2.0, device="cuda"))

with torch.device("cuda"), torch.cuda.stream(torch.cuda.Stream()):
    assert doubled(torch.arange(8))[7] == 14

results = []
thread = threading.Thread(target=lambda: results.append(doubled(gpu * 1).sum()))
thread.start()
thread.join()
assert results == [16]

torch.manual_seed(0)
with torch.autocast("cuda", dtype=torch.bfloat16):
    assert layer(torch.ones(8, device="cuda")).dtype == torch.bfloat16
torch.optim.Adam(layer.parameters()).step()
assert layer.bias.is_cuda and layer.bias.grad.is_cuda
