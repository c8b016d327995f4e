"""What `import cupy` gives where CUDA is emulated: NumPy, with the few names that CuPy adds for moving data."""

from types import SimpleNamespace

import numpy

from tilec._streams import Event, Stream, default_stream, do_nothing

# Between the host and a GPU, data is copied.
asnumpy = numpy.array
cuda = SimpleNamespace(
    Event=Event,
    Stream=Stream,
    get_current_stream=default_stream,
    get_elapsed_time=Event.elapsed_time,
    runtime=SimpleNamespace(deviceSynchronize=do_nothing),
)


def __getattr__(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(numpy, name)
