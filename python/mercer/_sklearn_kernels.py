"""scikit-learn's Gaussian-process kernel objects, as an expression and a noise variance."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from sklearn.gaussian_process import kernels

_MATERN = {0.5: "matern12", 1.5: "matern32", 2.5: "matern52", math.inf: "rbf"}
_LEAST_PERIODIC_LENGTH = 1e-3
_HIGHEST_EXPONENT = 64
_MOST_TERMS = 256  # of a product of sums, multiplied out


class UntranslatableError(ValueError):
    """The kernel object has no expression."""


@dataclass(frozen=True)
class Quantity:
    """A value that is proportional to the product of exp(theta[i]) over its `indices`."""

    value: float
    indices: tuple[int, ...] = ()
    bounds: tuple[float, float] = (0, math.inf)

    def __mul__(self, other: Quantity) -> Quantity:
        low, high = (
            (own if self.indices else self.value) * (theirs if other.indices else other.value)
            for own, theirs in zip(self.bounds, other.bounds, strict=True)
        )
        return Quantity(self.value * other.value, self.indices + other.indices, (low, high))


@dataclass(frozen=True)
class Translation:
    """A kernel object is `template`, filled with `values`, plus white noise."""

    template: str = ""  # empty if there is only noise
    values: list[Quantity] = field(default_factory=list)
    noises: list[Quantity] = field(default_factory=list)  # summed
    diagonal: list[Quantity] | None = field(default_factory=list)  # summed; None if it varies

    @property
    def noise(self) -> float:
        return sum(noise.value for noise in self.noises)

    def expression(self, *, free: bool = False, bounded: bool = False) -> str:
        """With every value fixed, unless those in theta are to be `free`, or also `bounded`."""

        def spell(quantity: Quantity) -> str:
            if not (free and quantity.indices):
                return repr(quantity.value)
            low, high = quantity.bounds
            start = min(max(quantity.value, low), high)
            return f"~{start!r} in {low!r}..{high!r}" if bounded else f"~{quantity.value!r}"

        return self.template.format(*map(spell, self.values)) or "0"


def translate(kernel: Any, column_count: int, first: int = 0) -> Translation:
    """`first` is the place of the kernel's parameters in theta."""
    kind = type(kernel)  # a subclass may compute anything
    if kind in (kernels.Sum, kernels.Product):
        left = translate(kernel.k1, column_count, first)
        right = translate(kernel.k2, column_count, first + kernel.k1.n_dims)
        return _add(left, right) if kind is kernels.Sum else _multiply(left, right)
    if kind is kernels.Exponentiation:
        return _power(kernel.kernel, kernel.exponent, column_count, first)
    if kind is kernels.WhiteKernel:
        return Translation(noises=_quantities(kernel, first)["noise_level"])
    if kind is kernels.ConstantKernel:
        value = _quantities(kernel, first)["constant_value"]
        return Translation("{}", value, diagonal=value)
    if kind is kernels.DotProduct:
        return Translation("linear + {}", _squared_sigma(kernel, first), diagonal=None)
    return _stationary(kernel, column_count, first)


def _stationary(kernel: Any, column_count: int, first: int) -> Translation:
    kind = type(kernel)
    if kind is kernels.RBF or (kind is kernels.Matern and kernel.nu in _MATERN):
        name, second = _MATERN[getattr(kernel, "nu", math.inf)], None
    elif kind is kernels.RationalQuadratic:
        name, second = "rq", ("alpha", "alpha")
    elif kind is kernels.ExpSineSquared and column_count == 1:
        name, second = "periodic", ("period", "periodicity")
    elif kind is kernels.ExpSineSquared:
        raise UntranslatableError(
            "ExpSineSquared is not a valid covariance on more than one column: the expression "
            "'periodic' is, and sums over the columns"
        )
    else:
        raise UntranslatableError(f"{kernel!r} has no expression")

    own = _quantities(kernel, first)
    lengths = own["length_scale"]
    if name == "periodic":
        lengths = [_at_least(length, _LEAST_PERIODIC_LENGTH) for length in lengths]
    text = "l={}" if len(lengths) == 1 else f"l=[{', '.join(['{}'] * len(lengths))}]"
    if second:
        text, lengths = f"{text}, {second[0]}={{}}", lengths + own[second[1]]
    return Translation(f"{name}({text})", lengths, diagonal=[Quantity(1.0)])


def _at_least(quantity: Quantity, least: float) -> Quantity:
    low, high = quantity.bounds
    return Quantity(quantity.value, quantity.indices, (max(low, least), high))


def _quantities(kernel: Any, index: int) -> dict[str, list[Quantity]]:
    """A simple kernel's parameters by name. One that is 0 or has no room to move is not free."""
    named: dict[str, list[Quantity]] = {}
    for parameter in kernel.hyperparameters:
        named[parameter.name] = []
        for j, value in enumerate(map(float, np.ravel(getattr(kernel, parameter.name)))):
            low, high = (value, value) if parameter.fixed else map(float, parameter.bounds[j])
            indices = (index,) if value != 0 and low < high else ()
            named[parameter.name].append(Quantity(value, indices, (low, high)))
            index += not parameter.fixed
    return named


def _squared_sigma(kernel: Any, first: int) -> list[Quantity]:
    return [sigma * sigma for sigma in _quantities(kernel, first)["sigma_0"]]


def _add(a: Translation, b: Translation) -> Translation:
    both = a.template and b.template
    return Translation(
        f"{a.template} + {b.template}" if both else a.template or b.template,
        a.values + b.values,
        a.noises + b.noises,
        None if a.diagonal is None or b.diagonal is None else a.diagonal + b.diagonal,
    )


def _expand(a: list[Quantity] | None, b: list[Quantity] | None) -> list[Quantity] | None:
    if a == [] or b == []:
        return []
    if a is None or b is None or len(a) * len(b) > _MOST_TERMS:
        return None
    return [p * q for p in a for q in b]


def _multiply(a: Translation, b: Translation) -> Translation:
    """White noise times a kernel is noise times that kernel's diagonal."""
    noises: list[Quantity] = []
    for pair in ((a.noises, b.diagonal), (a.diagonal, b.noises), (a.noises, b.noises)):
        if (terms := _expand(*pair)) is None:
            raise UntranslatableError("WhiteKernel times DotProduct or many sums has no expression")
        noises += terms
    if not (a.template and b.template):
        return Translation(noises=noises)
    template = " * ".join(f"({t})" if "+" in t else t for t in (a.template, b.template))
    return Translation(template, a.values + b.values, noises, _expand(a.diagonal, b.diagonal))


def _power(base: Any, exponent: float, column_count: int, first: int) -> Translation:
    if not (float(exponent).is_integer() and 1 <= exponent <= _HIGHEST_EXPONENT):
        raise UntranslatableError(
            f"a kernel's exponent must be a whole number from 1 to {_HIGHEST_EXPONENT}, "
            f"but is {exponent}"
        )
    if type(base) is kernels.DotProduct:
        template = f"poly(degree={int(exponent)}, gamma=1, coef0={{}})"
        return Translation(template, _squared_sigma(base, first), diagonal=None)
    return reduce(_multiply, [translate(base, column_count, first)] * int(exponent))
