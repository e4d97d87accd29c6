"""Sixteen float32 values as one numba value.

LLVM's loop vectoriser falls back to scalar code on runs as short as the beams that one obstacle
covers. With explicit lanes every run is vector code, at whatever width the processor has.
Arithmetic mixes lanes with plain numbers. A comparison gives an integer with a bit per lane.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16
type Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)
_BITS = ir.IntType(WIDTH)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("float32x16")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def padded(count: int) -> int:
    """`count` rounded up to whole lanes."""
    return -(-count // WIDTH) * WIDTH


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, with slack so that a last `load` may overhang."""
    size = math.prod(shape)
    raw = np.zeros(size + 3 * WIDTH, np.float32)
    start = -raw.ctypes.data % 64 // 4
    return raw[start : start + size].reshape(shape)


def aligned_copy(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Arrays laid end to end, flat, in memory from `aligned_zeros`."""
    return np.concatenate([part.ravel() for part in parts], out=aligned_zeros(sum(part.size for part in parts)))


def _define(result: Any, takes: tuple[Any, ...], emit: Callable[..., Any], overloads: Any = None) -> Any:
    """Teach numba an operation. Numbers given for lanes are repeated across them."""

    def operation(*arguments: Any) -> Any:
        raise TypeError("lanes exist only inside kernels")

    def infer(*given: Any) -> Any:
        return result if overloads is None or _LANES in given else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = []
        for wanted, kind, value in zip(takes, signature.args, values, strict=True):
            if wanted is types.Array:
                value = context.make_array(kind)(context, builder, value).data
            elif wanted is types.int64:
                value = context.cast(builder, value, kind, wanted)
            elif kind != _LANES:
                number = context.cast(builder, value, kind, types.float32)
                first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
                value = builder.shuffle_vector(first, first, _INDICES([0] * WIDTH))
            operands.append(value)
        return emit(builder, *operands)

    typers = {1: lambda a: infer(a), 2: lambda a, b: infer(a, b), 3: lambda a, b, c: infer(a, b, c)}
    type_callable(overloads or operation)(lambda context: typers[len(takes)])
    if overloads is None:
        lower_builtin(operation, *[types.Any] * len(takes))(lower)
    else:
        for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(overloads, *kinds)(lower)
    return operation


def _call(builder: Any, name: str, result: Any, *operands: Any, flags: tuple[str, ...] = ()) -> Any:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, operands, fastmath=flags)


def _address(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _store(builder: Any, data: Any, index: Any, values: Any) -> Any:
    builder.store(values, _address(builder, data, index), align=4)
    return values


def _gather(builder: Any, data: Any, places: Any) -> Any:
    """Lane by lane, since the processors' own gathers are no quicker."""
    whole, values = builder.fptosi(places, _INDICES), _VECTOR(ir.Undefined)
    for i in map(ir.IntType(32), range(WIDTH)):
        values = builder.insert_element(values, builder.load(builder.gep(data, [builder.extract_element(whole, i)])), i)
    return values


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.zext(
        builder.bitcast(builder.fcmp_ordered(symbol, a, b), _BITS), ir.IntType(64)
    )


def _elementwise(name: str) -> Any:
    return _define(_LANES, (_LANES,), lambda builder, a: _call(builder, f"{name}.v16f32", _VECTOR, a))


def _extreme(symbol: str) -> Any:
    return _define(_LANES, _TWO, lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b))


_TWO = (_LANES, _LANES)
for _name, _operator in {"fadd": "add", "fsub": "sub", "fmul": "mul", "fdiv": "truediv"}.items():
    _define(_LANES, _TWO, _arithmetic(_name), getattr(operator, _operator))
for _name, _operator in {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}.items():
    _define(types.int64, _TWO, _comparison(_name), getattr(operator, _operator))

# `load`, `store` and `gather` index a C-contiguous float32 array as if it were flat, without a bounds check.
load = _define(_LANES, (types.Array, types.int64), lambda b, data, i: b.load(_address(b, data, i), align=4))
store = _define(_LANES, (types.Array, types.int64, _LANES), _store)
gather = _define(_LANES, (types.Array, _LANES), _gather)
repeat = _define(_LANES, (_LANES,), lambda builder, a: a)
count_from = _define(_LANES, (_LANES,), lambda b, a: b.fadd(a, _VECTOR([float(i) for i in range(WIDTH)])))
lane = _define(types.float32, (_LANES, types.int64), lambda builder, a, i: builder.extract_element(a, i))
where = _define(
    _LANES,
    (types.int64, _LANES, _LANES),
    lambda builder, bits, a, b: builder.select(builder.bitcast(builder.trunc(bits, _BITS), _FLAGS), a, b),
)
sqrt, absolute, round_down, round_up = map(_elementwise, ("sqrt", "fabs", "floor", "ceil"))
minimum, maximum = _extreme("<"), _extreme(">")
smallest = _define(
    types.float32,
    (_LANES,),
    lambda b, a: _call(b, "vector.reduce.fmin.v16f32", ir.FloatType(), a, flags=("nnan", "nsz")),
)
total = _define(
    types.float32,
    (_LANES,),
    lambda b, a: _call(b, "vector.reduce.fadd.v16f32", ir.FloatType(), ir.FloatType()(0), a, flags=("reassoc",)),
)
lowest_bit = _define(types.int64, (types.int64,), lambda builder, bits: builder.cttz(bits, ir.IntType(1)(1)))
count_bits = _define(types.int64, (types.int64,), lambda builder, bits: builder.ctpop(bits))
