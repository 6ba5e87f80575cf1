"""Reads a formula. Python's parser gives its tree; nothing in it is ever executed."""

import ast
import math
import re
from functools import partial, reduce

import numpy as np

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.problems.formula import FUNCTIONS, OPERATIONS, Term
from halfstep.optimizers.settings import unknown

MAX_LENGTH = 4_000
MAX_DEPTH = 50
MAX_INDEX = 1_000
CONSTANTS = {"pi": math.pi, "e": math.e}
SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}


def parse(expression: str) -> list[Term]:
    """The formula's terms in order of evaluation, or an `InputError` that names the place."""
    if len(expression) > MAX_LENGTH:
        rule = f"must have at most {MAX_LENGTH:,} characters; got {len(expression):,}"
        raise InputError(rule, "expression")
    terms = Parser(expression).terms()
    if not any(term.operation == "variable" for term in terms):
        raise InputError("has no variable; write it in x1, x2, …", "expression")
    return terms


class Parser:
    """Turns the tree into terms, folding constants and sharing repeats."""

    def __init__(self, expression: str) -> None:
        self._expression = expression
        self._lines: dict[Term, int] = {}
        self._terms: list[Term] = []
        begin = len(expression) - len(expression.lstrip())
        self._source = re.sub(r"\s", " ", expression[begin:]).replace("^", "**")
        # Where each character of the source stood, as `^` became two.
        self._places = [
            at
            for at, sign in enumerate(expression)
            if at >= begin
            for _ in range(1 + (sign == "^"))
        ]

    def terms(self) -> list[Term]:
        if stray := re.search(r"[^0-9A-Za-z_+\-*/^()., ]", self._source):
            raise self._fault(stray.start(), f"{stray.group()!r} has no meaning in a formula")
        try:
            tree = ast.parse(self._source, mode="eval")
        except SyntaxError as error:
            reason = "write * for a product" if "literal" in error.msg else error.msg.split(".")[0]
            offset = (error.offset or len(self._source) + 1) - 1
            raise self._fault(offset, f"cannot be read: {reason}") from None
        except (RecursionError, MemoryError):
            raise self._fault(0, f"nests deeper than {MAX_DEPTH} levels") from None
        return self._terms[: self._read(tree.body, 0) + 1]

    def _read(self, node: ast.expr, depth: int) -> int:
        """Add the terms of `node`, and return the line of its value."""
        if depth > MAX_DEPTH:
            raise self._fault(node.col_offset, f"nests deeper than {MAX_DEPTH} levels")
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                return self._constant(node, float(value) if value < 1e308 else math.inf)
            case ast.Name():
                return self._name(node)
            case ast.UnaryOp(op=ast.UAdd()):
                return self._read(node.operand, depth + 1)
            case ast.UnaryOp(op=ast.USub()):
                operand = self._read(node.operand, depth + 1)
                return self._apply(node, "*", self._constant(node, -1.0), operand)
            case ast.BinOp(op=sign) if type(sign) in SIGNS:
                return self._chain(node, depth)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._call(node, name, depth)
            case _:
                allowed = "only numbers, x1, x2, …, + - * / ^ and functions are allowed"
                raise self._fault(node.col_offset, allowed)

    def _chain(self, node: ast.BinOp, depth: int) -> int:
        """A run such as a + b - c + …, read in a loop, so that its length is no depth."""
        first, links = _unchain(node, set(SIGNS))
        line = self._read(first, depth + 1)
        for link in links:
            sign, right = SIGNS[type(link.op)], self._read(link.right, depth + 1)
            if sign == "^" and self._terms[right] == Term("constant", number=2.0):
                line = self._apply(link, "square", line)
            else:
                line = self._apply(link, sign, line, right)
        return line

    def _name(self, node: ast.Name) -> int:
        if node.id in CONSTANTS:
            return self._constant(node, CONSTANTS[node.id])
        if not re.fullmatch(r"x[1-9]\d{0,8}", node.id):
            reason = f"unknown name {node.id[:40]!r}; the variables are x1, x2, …"
            called = f"{node.id} needs an argument, as in {node.id}(x1)"
            raise self._fault(node.col_offset, called if node.id in FUNCTIONS else reason)
        if int(node.id[1:]) > MAX_INDEX:
            raise self._fault(node.col_offset, f"the last variable allowed is x{MAX_INDEX}")
        return self._add(Term("variable", number=int(node.id[1:]) - 1))

    def _call(self, node: ast.Call, name: str, depth: int) -> int:
        if name not in FUNCTIONS:
            raise self._fault(node.col_offset, unknown("function", name, FUNCTIONS))
        several = len(FUNCTIONS[name].slopes) > 1
        if not node.args or (len(node.args) > 1) != several:
            wanted = "two or more arguments" if several else "one argument"
            raise self._fault(node.col_offset, f"{name} takes {wanted}; got {len(node.args)}")
        arguments = node.args
        if name == "log" and (exponents := _exponents(arguments[0])):
            # log(1 + exp(800)) is 800, though exp(800) overflows.
            name, arguments, several = "logaddexp", exponents, True
        lines = [self._read(argument, depth + 1) for argument in arguments]
        apply = partial(self._apply, node, name)
        return reduce(apply, lines) if several else apply(lines[0])

    def _apply(self, node: ast.expr, operation: str, *lines: int) -> int:
        arguments = [self._terms[line] for line in lines]
        if any(term.operation != "constant" for term in arguments):
            return self._add(Term(operation, lines))
        with np.errstate(all="ignore"):
            value = OPERATIONS[operation].value(*[term.number for term in arguments])
        return self._constant(node, float(value))

    def _constant(self, node: ast.expr, value: float) -> int:
        if not math.isfinite(value):
            raise self._fault(node.col_offset, "this is not a finite number")
        return self._add(Term("constant", number=value))

    def _add(self, term: Term) -> int:
        if term not in self._lines:
            self._lines[term] = len(self._terms)
            self._terms.append(term)
        return self._lines[term]

    def _fault(self, offset: int, reason: str) -> InputError:
        if offset >= len(self._places):
            return InputError(f"at its end: {reason}", "expression")
        at = self._places[offset]
        near = self._expression[at : at + 20]
        return InputError(f"at character {at + 1}, {near!r}: {reason}", "expression")


def _unchain(node: ast.expr, signs: set[type[ast.operator]]) -> tuple[ast.expr, list[ast.BinOp]]:
    """The first operand of a run of `signs`, and the operations that follow it, in order."""
    links = []
    while isinstance(node, ast.BinOp) and type(node.op) in signs:
        links.append(node)
        node = node.left
    return node, links[::-1]


def _exponents(node: ast.expr) -> list[ast.expr] | None:
    """If `node` is a sum of exponentials and positive numbers, the logarithm of each."""
    first, links = _unchain(node, {ast.Add})
    exponents: list[ast.expr] = []
    for part in (first, *(link.right for link in links)):
        match part:
            case ast.Call(func=ast.Name(id="exp"), args=[exponent], keywords=[]):
                exponents.append(exponent)
            case ast.BinOp(left=ast.Name(id="e"), op=ast.Pow(), right=exponent):
                exponents.append(exponent)
            case ast.Constant(value=int() | float() as value) if value > 0:
                exponents.append(ast.copy_location(ast.Constant(math.log(value)), part))
            case _:
                return None
    return exponents
