"""A stand-in for a GPU: tensors that hold CPU values, report cuda:0 and refuse to mix with others.

It finds tensors on the wrong device, and counts what would make the host wait. It says nothing
of speed, memory or CUDA's own kernels.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

GPU, CPU = torch.device("cuda:0"), torch.device("cpu")
# What torch's C++ side is told, since it would ask the driver about a CUDA tensor.
DISGUISE = torch.device("meta", 1)
aten = torch.ops.aten
COPIES = (aten._to_copy.default, aten.copy_.default)
INDEXING = (aten.index.Tensor, aten.index_put_.default, aten.index_put.default)
INDEXING += (aten._index_put_impl_.default,)
READS = (aten._local_scalar_dense.default, aten.nonzero.default, aten.is_nonzero.default)


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    is_cuda, is_meta = True, False

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        self = cls._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=DISGUISE, **layout
        )
        self.held = held
        return self

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})

    @property
    def device(self):
        """Within torch's own Python functions the mode is off, and could not disguise it."""
        return GPU if torch._C._len_torch_function_stack() else DISGUISE

    def tolist(self):
        return self.cpu().tolist()

    def __reduce_ex__(self, protocol):
        return self.held.__reduce_ex__(protocol)

    def __repr__(self):
        return f"OnGpu({self.held!r})"


def _run(func, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    on_gpu = any(isinstance(tensor, OnGpu) for tensor in tensors)
    # As on CUDA, a lone number may be on the CPU, and so may the indices of a GPU's tensor.
    checked = [args[0], *args[2:3]] if func in INDEXING else tensors
    on_cpu = [t for t in checked if not isinstance(t, OnGpu) and t.ndim]
    if on_gpu and on_cpu and func not in COPIES:
        raise RuntimeError(f"Expected all tensors to be on the same device, in {func}")
    if target := kwargs.get("device"):
        on_gpu = target == DISGUISE
        kwargs = kwargs | {"device": CPU} if on_gpu else kwargs
    if not on_gpu and not any(isinstance(tensor, OnGpu) for tensor in tensors):
        return func(*args, **kwargs)

    held_args, held_kwargs = tree_map_only(OnGpu, lambda tensor: tensor.held, (args, kwargs))
    result = func(*held_args, **held_kwargs)
    if not on_gpu or (func is aten.copy_.default and not isinstance(args[0], OnGpu)):
        return result
    wrapped = tree_map_only(torch.Tensor, OnGpu, result)
    return return_and_correct_aliasing(func, args, kwargs, wrapped)


class _Device(TorchDispatchMode):
    operations = waits = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = _run(func, args, kwargs or {})
        if any(isinstance(leaf, OnGpu) for leaf in tree_leaves((args, result))):
            self.operations += 1
            self.waits += _waits(func, args, kwargs or {}, result)
        return result


def _waits(func, args, kwargs, result):
    """Reading a value or a shape waits, as does any copy but a non-blocking, pinned upload."""
    if func in INDEXING:
        indices = [index for index in args[1] if index is not None]
        return any(i.dtype == torch.bool or (i.ndim and not isinstance(i, OnGpu)) for i in indices)
    if func in COPIES:
        source = args[1 if func is aten.copy_.default else 0]
        is_upload = not isinstance(source, OnGpu) and source.ndim > 0
        is_queued = kwargs.get("non_blocking") and getattr(source, "pinned", False)
        return not isinstance(result, OnGpu) or (is_upload and not is_queued)
    return func in READS or "nms" in str(func)


class _Constructors(TorchFunctionMode):
    """Disguises the GPU, and steps in where Python's values would bypass the dispatcher."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func in (torch.Tensor.__getitem__, torch.Tensor.__setitem__) and args[0].is_cuda:
            tensor, where, *values = args
            where = where if isinstance(where, tuple) else (where,)
            where = tuple(torch.tensor(at) if isinstance(at, list) else at for at in where)
            values = [v if torch.is_tensor(v) else torch.tensor(v).to(tensor) for v in values]
            args = (tensor, where, *values)
        if kwargs.get("pin_memory"):  # which would ask the driver
            tensor = func(*args, **kwargs | {"pin_memory": False})
            tensor.pinned = True
            return tensor
        if func is torch.Tensor.new_tensor:
            defaults = {"dtype": args[0].dtype, "device": args[0].device}
            func, args, kwargs = torch.tensor, args[1:], defaults | kwargs
        if func in (torch.tensor, torch.as_tensor) and kwargs.get("device") is not None:
            return func(*args, **kwargs | {"device": None}).to(_disguised(kwargs["device"]))
        return func(*map(_disguised, args), **{k: _disguised(v) for k, v in kwargs.items()})


def _disguised(value):
    is_gpu = isinstance(value, str | torch.device) and str(value).startswith("cuda")
    return DISGUISE if is_gpu else value


@contextmanager
def simulated_gpu():
    """Yields counts of the GPU's `operations`, and of the host's `waits` for it."""
    device, submit = _Device(), ThreadPoolExecutor.submit
    generator = torch.Generator()  # has a state to keep, though no operation draws from it

    def in_modes(function, *arguments):  # a mode holds in one thread only
        with _Constructors(), device:
            return function(*arguments)

    with (
        mock.patch.object(torch.cuda, "is_bf16_supported", return_value=False),
        mock.patch.object(torch.cuda, "manual_seed", generator.manual_seed),
        mock.patch.object(torch, "get_device_module", return_value=torch.cuda),
        mock.patch("torch.cuda.get_rng_state", side_effect=lambda _: generator.get_state()),
        mock.patch.object(torch.cuda, "set_rng_state", lambda state, _: generator.set_state(state)),
        # A module cannot swap a parameter's data for a subclass's, so it gets new parameters.
        mock.patch.object(torch.__future__, "_overwrite_module_params_on_conversion", True),
        # Under inference mode, operations would reach the dispatch mode undivided.
        mock.patch.object(torch._C, "_InferenceMode", lambda on: torch.set_grad_enabled(not on)),
        mock.patch.object(ThreadPoolExecutor, "submit", lambda p, *job: submit(p, in_modes, *job)),
        _Constructors(),
        device,
    ):
        yield device
