"""Translates AMD's pseudocode to Python.

Integers have no bounds until they are cast or stored, which is what a clamp needs. Floats are
`floats.Float`. Names get a leading underscore, since some are Python keywords.
"""

import re
from functools import cache

from lark import Lark, Token

GRAMMAR = r"""
block: statement (";" statement)* ";"?
?statement: expr ("=" expr)+                              -> assign
    | expr COMPOUND expr                                  -> update
    | expr "=" "lambda" "(" arguments ")" "(" block ")"   -> function
    | "declare" NAME ":" TYPE ("[" NUMBER "]")?           -> declare
    | "if" expr "then" block ("elsif" expr "then" block)* ("else" block)? "endif" -> branch
    | "for" NAME "in" expr ":" expr "do" block "endfor"   -> loop
    | "break"                                             -> leave
    | "return" expr                                       -> give
    | expr                                                -> give
?expr: any | any "?" expr ":" expr -> choice
!?any: all | any "||" all -> binary
!?all: union | all "&&" union -> binary
!?union: differ | union "|" differ -> binary
!?differ: common | differ "^" common -> binary
!?common: equal | common "&" equal -> binary
!?equal: order | equal ("==" | "!=" | "<>") order -> binary
!?order: shift | order ("<" | "<=" | ">" | ">=") shift -> binary
!?shift: sum | shift ("<<" | ">>") sum -> binary
!?sum: product | sum ("+" | "-") product -> binary
!?product: prefix | product "*" prefix -> binary
!?prefix: postfix | ("-" | "+" | "~" | "!") prefix -> unary
?postfix: atom
    | postfix "." NAME                -> view
    | postfix "[" expr "]"            -> item
    | postfix "[" expr ":" expr "]"   -> span
    | postfix "[" expr "+:" expr "]"  -> run
?atom: NUMBER -> number
    | NAME -> name
    | NAME "(" arguments ")" -> call
    | TYPE "(" expr ")" -> cast
    | "{" arguments "}" -> join
    | "(" expr ")"
arguments: expr ("," expr)*
COMPOUND: "+=" | "-="
TYPE.2: /\d+'[UIFB]/
NUMBER: /(\d+')?(0x[0-9a-f]+|\d+\.\d+F?|\d+)(U?LL|U)?/
NAME: /[A-Za-z_]\w*/
%ignore /\s+/
%ignore /\/\/[^\n]*/
"""
VIEW = re.compile(r"([uibf])(\d+)")
OPERATORS = {"||": "or", "&&": "and", "!": "not "}


@cache
def parser():
    return Lark(GRAMMAR, start="block", parser="lalr")


def typed(tree):
    """The kind and width of a view such as `.u32`, or None for any other expression."""
    match = tree.data == "view" and VIEW.fullmatch(tree.children[1])
    return (match[1], int(match[2])) if match else None


def indent(lines):
    return ["    " + line for line in lines]


class Expressions:
    """Each method gives the Python for one rule of the grammar."""

    def __init__(self):
        self.names = set()

    def emit(self, tree):
        return getattr(self, tree.data)(*tree.children)

    def untyped(self, tree):
        # The manual slices past the end of a view, as in `D0.u32[63 : 32]`.
        return tree.children[0] if typed(tree) else tree

    def width(self, tree):
        if typed(tree):
            return str(typed(tree)[1])
        if tree.data == "span":
            return "({} - {} + 1)".format(*map(self.emit, tree.children[1:]))
        if tree.data == "number":
            return tree.children[0].split("'")[0]
        if tree.data == "call" and tree.children[0] == "SAT8":
            return "8"
        raise ValueError(f"no known width: {tree}")

    def name(self, name):
        self.names.add(str(name))
        return "_" + name

    def number(self, text):
        width, _, digits = text.rpartition("'")
        if "." not in digits:
            return digits.rstrip("UL")
        return f"literal({width or (32 if digits.endswith('F') else 64)}, {digits.rstrip('F')})"

    def arguments(self, *trees):
        return ", ".join(map(self.emit, trees))

    def call(self, name, arguments):
        if name.startswith("v_"):
            return f"instruction('{name}', {self.emit(arguments)})"
        return f"_{name}({self.emit(arguments)})"

    def cast(self, kind, tree):
        return f"cast({self.emit(tree)}, '{kind[-1].lower()}', {kind[:-2]})"

    def join(self, parts):
        return "join({})".format(
            ", ".join(f"({self.emit(x)}, {self.width(x)})" for x in parts.children)
        )

    def view(self, tree, member):
        match = VIEW.fullmatch(member)
        if not match:
            return self.name(f"{tree.children[0]}_{member}")
        return f"cast({self.emit(tree)}, '{match[1]}', {match[2]})"

    def item(self, tree, index):
        return f"item({self.emit(self.untyped(tree))}, {self.emit(index)})"

    def span(self, tree, high, low):
        return f"span({self.emit(self.untyped(tree))}, {self.emit(high)}, {self.emit(low)})"

    def run(self, tree, low, count):
        return (
            f"({self.emit(self.untyped(tree))} >> {self.emit(low)} & (1 << {self.emit(count)}) - 1)"
        )

    def choice(self, condition, yes, no):
        return f"({self.emit(yes)} if {self.emit(condition)} else {self.emit(no)})"

    def unary(self, operator, tree):
        return f"({OPERATORS.get(operator, operator)}{self.emit(tree)})"

    def binary(self, left, operator, right):
        a, b = self.emit(left), self.emit(right)
        if operator == "<>":
            return f"({a} < {b} or {a} > {b})"
        if operator == "==" and right.data == "unary" and b.endswith(", 0.0))"):
            # A zero written with its sign means that zero alone.
            return f"({a}.bits == {b}.bits)"
        return f"({a} {OPERATORS.get(operator, operator)} {b})"


class Statements(Expressions):
    """Each method gives lines of Python."""

    def __init__(self):
        super().__init__()
        self.written = set()
        self.arrays = set()

    def block(self, *statements):
        return [line for statement in statements for line in self.emit(statement)]

    def store(self, target, value):
        if target.data == "join":
            lines, low = [], "0"
            for part in reversed(target.children[0].children):
                lines += self.store(part, f"{value} >> ({low})")
                low += f" + {self.width(part)}"
            return lines
        low, width = "0", None
        if typed(target):
            kind, width = typed(target)
            value, target = f"stored({value}, '{kind}', {width})", target.children[0]
        if target.data == "item" and target.children[0].children[0] in self.arrays:
            return ["{}[{}] = {}".format(*map(self.emit, target.children), value)]
        if target.data in ("item", "span"):
            low = self.emit(target.children[-1])
            width = 1 if target.data == "item" else self.width(target)
            target = self.untyped(target.children[0])
        name = self.emit(target)
        self.written.add(name[1:])
        return [
            f"{name} = {value}"
            if width is None
            else f"{name} = insert({name}, {low}, {width}, {value})"
        ]

    def assign(self, *trees):
        stores = [line for target in trees[:-1] for line in self.store(target, "value")]
        return [f"value = {self.emit(trees[-1])}", *stores]

    def update(self, target, operator, tree):
        return self.store(target, self.binary(target, Token("OPERATOR", operator[0]), tree))

    def function(self, name, parameters, body):
        self.written.update(str(tree.children[0]) for tree in (name, *parameters.children))
        return [f"def {self.emit(name)}({self.emit(parameters)}):", *indent(self.emit(body))]

    def declare(self, name, _kind, count=None):
        self.written.add(str(name))
        if count is None:
            return [f"_{name} = 0"]
        self.arrays.add(str(name))
        # An array of operands is declared too, though the caller fills it.
        return [f"_{name} = list(inputs.get('{name}', [0] * {count}))"]

    def branch(self, *parts):
        lines = []
        for index in range(0, len(parts) - 1, 2):
            lines += [f"{'elif' if index else 'if'} {self.emit(parts[index])}:"]
            lines += indent(self.emit(parts[index + 1]))
        return [*lines, "else:", *indent(self.emit(parts[-1]))] if len(parts) % 2 else lines

    def loop(self, name, first, last, body):
        self.written.add(str(name))
        return [
            f"for _{name} in range({self.emit(first)}, {self.emit(last)} + 1):",
            *indent(self.emit(body)),
        ]

    def leave(self):
        return ["break"]

    def give(self, tree):
        return [f"return {self.emit(tree)}"]


def translate(text, library):
    """A function from a dict of variables to a dict of those that the pseudocode writes."""
    translator = Statements()
    body = translator.emit(parser().parse(text))
    loads = [
        f"_{name} = inputs.get('{name}', 0)"
        if name in translator.written
        else f"_{name} = inputs['{name}']"
        for name in sorted(translator.names | translator.written)
        if "_" + name not in library
    ]
    outputs = ", ".join(f"'{name}': _{name}" for name in sorted(translator.written))
    scope = dict(library)
    exec(
        "\n".join(["def evaluate(inputs):", *indent([*loads, *body, f"return {{{outputs}}}"])]),
        scope,
    )
    return scope["evaluate"]
