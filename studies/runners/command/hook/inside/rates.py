"""Multiplies learning rates for the length of a step, so that schedulers never meet the product."""

from __future__ import annotations

from typing import Any


class Scaled:
    """The rates of one call of `step`. `outer` are the calls that it was made from."""

    def __init__(self, optimizer: Any, factor: float, outer: tuple[Scaled, ...]) -> None:
        self._optimizer, self._factor, self._outer = optimizer, factor, outer
        self._changes: list[tuple[dict[str, Any], Any, Any]] = []
        self.own: list[Any] = []
        """The script's own rates: numbers, or tensors that may lie on a device."""

    def apply(self) -> None:
        self.own, tensors = [], set()
        for group in self._unscaled_groups():
            own = rate = group.get("lr")
            if rate is None or id(rate) in tensors:
                continue
            if hasattr(rate, "mul_"):
                # In place, since a compiled step holds on to the tensor. Groups may share it.
                tensors.add(id(rate))
                own = rate.detach().clone()
                rate.detach().mul_(self._factor)
            else:
                rate = group["lr"] = rate * self._factor
            self._changes.append((group, own, rate))
            self.own.append(own)

    def undo(self) -> bool:
        """Put the rates back. False means that the step set one itself, which is left to stand."""
        kept = True
        for group, own, rate in self._changes:
            if hasattr(rate, "mul_"):
                rate.detach().copy_(own)
            elif group["lr"] == rate:
                group["lr"] = own
            else:
                kept = False
        self._changes = []
        return kept

    def _unscaled_groups(self) -> list[dict[str, Any]]:
        """A wrapper hands its rates on to the optimizer within, by sharing or by copying them."""
        groups: list[dict[str, Any]] = self._optimizer.param_groups
        if not self._outer:
            return groups
        changes = [change for call in self._outer for change in call._changes]
        rates = {id(rate) for _, _, rate in changes}
        groups = [group for group in groups if id(group.get("lr")) not in rates]
        if not groups:
            return groups
        taken = {id(parameter) for group, _, _ in changes for parameter in group["params"]}
        return [group for group in groups if taken.isdisjoint(map(id, group["params"]))]
