"""Writes one LLVM function as text. Every value is an i64, and every function takes the context.

llvmlite's own builder would take longer than LLVM then does, and rules are compiled on each run.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from string import ascii_lowercase

from sweep.engines.native import words
from sweep.engines.native.words import FLOAT, INT, INT_LIMIT, POINTER, signed, tag
from sweep.graphs import reachable

Ref = int | str  # a constant, or a register

TRAP = "trap"
_RESULT = "{i64, i1}"
_FIELDS = (
    words.BAG_FIELDS,
    words.DICT_FIELDS,
    words.SLOT_FIELDS,
    words.OBJECT_FIELDS,
    words.CONTEXT_FIELDS,
)
OFFSETS = {name: offset for fields in _FIELDS for offset, name in enumerate(fields)}

# Memory of one class never overlaps another's within a trial, which lets LLVM keep it in registers.
_CLASSES = {name: 10 + 2 * n for n, name in enumerate((*OFFSETS, "item", "variable", "fixed"))}
METADATA = '!0 = !{!"sweep"}\n!1 = !{!"branch_weights", i32 1, i32 100000}\n!2 = !{}\n' + "".join(
    f'!{n + 1} = !{{!"{name}", !0}}\n!{n} = !{{!{n + 1}, !{n + 1}, i64 0}}\n'
    for name, n in _CLASSES.items()
)


class LlvmFunction:
    """A function under construction. Code that can't be reached is dropped as it is written."""

    def __init__(self, name: str, arity: int = 0, attributes: str = "") -> None:
        self.name, self.attributes = name, attributes
        self.params = [f"%p{n}" for n in range(arity)]
        self.callees: list[LlvmFunction] = []
        self.declarations: set[str] = set()
        self.live = True
        self.landing = TRAP  # where a trap goes, which differs within a `try`
        self.finished = False
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._targets = Counter[str]()
        self._numbers = count()
        self._flags: dict[Ref, str] = {}  # for each result of a comparison, its single bit

    @property
    def traps(self) -> bool:
        """Whether a call may trap. While it is being written, as in recursion, it may."""
        return not self.finished or TRAP in self._targets

    def do(self, instruction: str) -> None:
        if self.live:
            self._lines.append(instruction)

    def emit(self, instruction: str) -> str:
        register = f"%r{next(self._numbers)}"
        self.do(f"{register} = {instruction}")
        return register if self.live else "0"

    def template(self, text: str, *args: Ref) -> str:
        """Instructions split by `;`, over `$0`.. for the arguments and `$a`.. for their results."""
        names = {str(n): str(arg) for n, arg in enumerate(args)}
        result = ""
        for letter, line in zip(ascii_lowercase, text.split(";"), strict=False):
            filled = re.sub(r"\$(\w)", lambda found: names[found[1]], line.strip())
            if filled.startswith(("call void", "fence", "store")):
                self.do(filled)
            else:
                result = names[letter] = self.emit(filled)
        return result or "0"

    def binary(self, operation: str, a: Ref, b: Ref) -> str:
        return self.emit(f"{operation} i64 {a}, {b}")

    def compare(self, predicate: str, a: Ref, b: Ref) -> str:
        flag = self.emit(f"icmp {predicate} i64 {a}, {b}")
        word = self.emit(f"zext i1 {flag} to i64")
        if self.live:
            self._flags[word] = flag
        return word

    def _flag(self, condition: Ref) -> str:
        return self._flags.get(condition) or self.emit(f"icmp ne i64 {condition}, 0")

    def pick(self, condition: Ref, a: Ref, b: Ref) -> Ref:
        if isinstance(condition, int):
            return a if condition else b
        return self.emit(f"select i1 {self._flag(condition)}, i64 {a}, i64 {b}, !unpredictable !2")

    def isa(self, word: Ref, kinds: int, possible: int) -> Ref:
        """Whether a word, known to be of a `possible` kind, is of one of these."""
        if not kinds & possible or not possible & ~kinds:
            return int(bool(kinds & possible))
        if kinds & possible & FLOAT:  # a float is what no other kind is
            return self.binary("xor", self.isa(word, possible & ~kinds, possible), 1)
        found: Ref = 0
        for kind in (kind for kind in words.KINDS if kinds & possible & kind):
            if kind == INT:
                test = self.compare("ult", self.binary("add", word, INT_LIMIT), 2 * INT_LIMIT)
            else:
                test = self.compare("eq", self.binary("lshr", word, 48), tag(kind) >> 48)
            found = self.binary("or", found, test) if found else test
        return found

    def slot(self, first: Ref | None = None) -> str:
        """A local variable."""
        slot = f"%s{next(self._numbers)}"
        self._slots.append(f"{slot} = alloca i64")
        if first is not None:
            self.store(slot, first)
        return slot

    def address(self, base: Ref | None, offset: int) -> str:
        """Of a field of a container or an address, or of the context if None."""
        if base is None:
            return self.emit(f"getelementptr inbounds i64, ptr %ctx, i64 {offset}")
        return self.element(self.binary("and", base, POINTER), offset)

    def element(self, start: Ref, index: Ref) -> str:
        pointer = self.emit(f"inttoptr i64 {start} to ptr")
        return self.emit(f"getelementptr i64, ptr {pointer}, i64 {index}")

    def located(self, address: str, memory: str) -> str:
        """The end of a load or a store of any size."""
        return f"ptr {address}{_class(memory)}"

    def load(self, address: str, memory: str = "") -> str:
        # Another thread writes these, to stop the work.
        volatile = "volatile " if memory in ("step_limit", "overdue") else ""
        return self.emit(f"load {volatile}i64, ptr {address}, align 8{_class(memory)}")

    def store(self, address: str, word: Ref, memory: str = "") -> None:
        self.do(f"store i64 {word}, ptr {address}, align 8{_class(memory)}")

    def label(self) -> str:
        return f"b{next(self._numbers)}"

    def place(self, label: str) -> None:
        """Start the block with this label; the code before runs on into it."""
        self.jump(label)
        self.live = label in self._targets
        self.do(f"{label}:")

    def expect(self, label: str) -> None:
        """Keep this block even if nothing leads to it yet, as later code may."""
        self._targets[label] += 1

    def jump(self, label: str) -> None:
        label = self.landing if label == TRAP else label
        self._end(f"br label %{label}", label)

    def branch(self, condition: Ref, yes: str, no: str) -> None:
        if isinstance(condition, int):
            self.jump(yes if condition else no)
            return
        yes, no = (self.landing if label == TRAP else label for label in (yes, no))
        self._end(f"br i1 {self._flag(condition)}, label %{yes}, label %{no}", yes, no)

    def test(self, node: ast.expr, yes: str, no: str, truth: Callable[[ast.expr], Ref]) -> None:
        """Branch on a condition, evaluating no more of it than Python would."""
        match node:
            case ast.BoolOp(op, [*firsts, last]):
                for part in firsts:
                    more = self.label()
                    self.test(
                        part, *((more, no) if isinstance(op, ast.And) else (yes, more)), truth
                    )
                    self.place(more)
                self.test(last, yes, no, truth)
            case ast.UnaryOp(ast.Not(), operand):
                self.test(operand, no, yes, truth)
            case _:
                self.branch(truth(node), yes, no)

    def jump_if(self, condition: Ref, label: str) -> None:
        onward = self.label()
        self.branch(condition, label, onward)
        self.place(onward)

    @contextmanager
    def when(self, condition: Ref) -> Iterator[None]:
        then, onward = self.label(), self.label()
        self.branch(condition, then, onward)
        self.place(then)
        yield
        self.place(onward)

    def give(self, word: Ref) -> None:
        result = self.emit(f"insertvalue {_RESULT} zeroinitializer, i64 {word}, 0")
        self._end(f"ret {_RESULT} {result}")

    def call(self, callee: "LlvmFunction", args: Sequence[Ref]) -> str:
        """Call, and trap if the callee did."""
        if self.live:
            self.callees.append(callee)
        listed = "".join(f", i64 {signed(a) if isinstance(a, int) else a}" for a in args)
        result = self.emit(f'call {_RESULT} @"{callee.name}"(ptr %ctx{listed})')
        if callee.traps:
            trapped, onward = self.emit(f"extractvalue {_RESULT} {result}, 1"), self.label()
            away = self.landing
            self._end(f"br i1 {trapped}, label %{away}, label %{onward}, !prof !1", away, onward)
            self.place(onward)
        return self.emit(f"extractvalue {_RESULT} {result}, 0")

    def finish(self, result: Ref = 0) -> None:
        self.give(result)
        self.finished = True

    def text(self) -> str:
        params = "".join(f", i64 {param}" for param in self.params)
        context = f"ptr noalias align 8 dereferenceable({8 * len(words.CONTEXT_FIELDS)}) %ctx"
        head = f'define internal {_RESULT} @"{self.name}"({context}{params}) nounwind'
        trap = f"{TRAP}: ret {_RESULT} {{i64 poison, i1 true}}"
        return "\n".join(
            [f"{head} {self.attributes} {{", *self._slots, *self._joined(), trap, "}\n"]
        )

    def _joined(self) -> list[str]:
        """Its lines, without a jump to the very next block where nothing else leads there."""
        lines: list[str] = []
        for line in self._lines:
            label = line[:-1] if line[-1] == ":" else ""
            if label and self._targets[label] == 1 and lines[-1] == f"br label %{label}":
                lines.pop()
            else:
                lines.append(line)
        return lines

    def _end(self, instruction: str, *targets: str) -> None:
        if self.live:
            self._targets.update(targets)
        self.do(instruction)
        self.live = False


def _class(memory: str) -> str:
    return f", !tbaa !{_CLASSES[memory]}" if memory else ""


def entry_text(name: str, function: LlvmFunction, trapped: int, own: bool = True) -> str:
    """For callers outside: it takes four words, and gives `trapped` for a trap.

    The first word is the context, unless the function has none of its `own`.
    """
    context = "inttoptr i64 %a0 to ptr" if own else f"alloca [{len(words.CONTEXT_FIELDS)} x i64]"
    passed = "".join(f", i64 %a{n + own}" for n in range(len(function.params)))
    return f"""
define i64 @{name}(i64 %a0, i64 %a1, i64 %a2, i64 %a3) nounwind {{
%ctx = {context}
%pair = call {_RESULT} @"{function.name}"(ptr %ctx{passed})
%value = extractvalue {_RESULT} %pair, 0
%trapped = extractvalue {_RESULT} %pair, 1
%result = select i1 %trapped, i64 {trapped}, i64 %value
ret i64 %result
}}
"""


def module_text(roots: Iterable[LlvmFunction]) -> str:
    """These functions and all that they call."""
    found = reachable(roots, lambda function: function.callees)
    declarations = sorted({line for f in found for line in f.declarations})
    return "\n".join([*(f.text() for f in found), *declarations, METADATA])
