"""Where values go, by names alone: what each variable, attribute and function's result may hold.

Globals and attributes are matched by their last name in the whole project, which errs on the side of more.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator

from oracles.python.source import Function, Source, parameters, type_parts, within_scope

Key = tuple[ast.AST | None, str]
"""A name, with the function to which it is local."""
Definition = Function | ast.ClassDef
_STORING = ("append", "add", "insert", "extend", "update", "setdefault", "appendleft")


class Flow:
    def __init__(self, sources: Collection[Source]) -> None:
        self.values: dict[Key, list[ast.AST]] = defaultdict(list)
        self.results: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        self.applications: list[tuple[ast.expr, list[ast.AST]]] = []
        """Each call and each decorator, with what it is given."""
        self.passed_on: dict[str, list[ast.AST]] = defaultdict(list)
        """The imports that bind each name."""
        self.source: dict[ast.AST, Source] = {}
        self.parent: dict[ast.AST, Definition | None] = {}
        """The nearest class or function in whose body a node is."""
        self._locals: dict[ast.AST, set[str]] = {}
        for source in sources:
            self._index(source)
        for node in self.source:
            self._note(node)
        for source in sources:
            self._pass_on(source)
        for callee, given in self.applications:
            self._pass(callee, given)

    def key(self, node: ast.AST) -> Key | None:
        if isinstance(node, ast.Attribute):
            return None, node.attr
        if not isinstance(node, ast.Name):
            return None
        if scope := self._owner(node, node.id):
            return scope, node.id
        return None, self.source[node].imported.get(node.id, node.id).rpartition(".")[2]

    def held(self, node: ast.AST) -> list[ast.AST]:
        key = self.key(node)
        return self.values.get(key, []) if key else []

    def definitions(self, node: ast.AST) -> list[Definition]:
        return [each for each in self.held(node) if isinstance(each, Definition)]

    def types_in(self, annotation: ast.AST) -> Iterator[ast.AST]:
        """What the names in an annotation stand for, also those in quotes."""
        for part in type_parts(annotation):
            if isinstance(part, ast.Name | ast.Attribute):
                self.source.setdefault(part, self.source[annotation])
                self.parent.setdefault(part, self.parent[annotation])
                yield from self.held(part)

    def _index(self, source: Source) -> None:
        pending: list[tuple[ast.AST, Definition | None]] = [(source.tree, None)]
        while pending:
            node, parent = pending.pop()
            self.source[node], self.parent[node] = source, parent
            for child in ast.iter_child_nodes(node):
                pending.append(
                    (child, node if isinstance(node, Definition) and isinstance(child, ast.stmt) else parent)
                )
            if isinstance(node, Function):
                inside = list(within_scope(node))
                stored = {it.id for it in inside if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}
                defined = {each.name for each in inside if isinstance(each, Definition)}
                outer = {name for it in inside if isinstance(it, ast.Global | ast.Nonlocal) for name in it.names}
                self._locals[node] = (stored | defined | {each.arg for each in parameters(node)}) - outer

    def _owner(self, node: ast.AST, name: str) -> ast.AST | None:
        scope = self.parent[node]
        while scope and name not in self._locals.get(scope, ()):
            scope = self.parent[scope]
        return scope

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, Definition):
            is_member = isinstance(self.parent[node], ast.ClassDef)
            self.values[None if is_member else self._owner(node, node.name), node.name].append(node)
            self.applications += [(each, [node]) for each in node.decorator_list]
        if isinstance(node, Function):
            args = node.args
            positional = zip(reversed([*args.posonlyargs, *args.args]), reversed(args.defaults), strict=False)
            for parameter, default in (*positional, *zip(args.kwonlyargs, args.kw_defaults, strict=True)):
                self.values[node, parameter.arg] += [default] if default else []
        elif isinstance(node, ast.Assign):
            for target in node.targets:
                self._store(target, node.value)
        elif isinstance(node, ast.AnnAssign | ast.AugAssign | ast.NamedExpr) and node.value:
            self._store(node.target, node.value)
        elif isinstance(node, ast.For | ast.AsyncFor | ast.comprehension):
            self._store(node.target, node.iter)
        elif isinstance(node, ast.withitem) and node.optional_vars:
            self._store(node.optional_vars, node.context_expr)
        elif isinstance(node, ast.Return | ast.Yield) and node.value and (function := self.parent[node]):
            self.results[function].append(node.value)
        elif isinstance(node, ast.Call):
            self.applications.append((node.func, [*node.args, *node.keywords]))
            if isinstance(node.func, ast.Attribute) and node.func.attr in _STORING:
                for argument in node.args:
                    self._store(node.func.value, argument)

    def _pass_on(self, source: Source) -> None:
        """Another module may take from this one what it has imported."""
        for name in source.imported:
            node = ast.Name(name, ast.Load())
            self.source[node], self.parent[node] = source, None
            self.passed_on[name].append(node)
            if self.key(node) != (None, name):
                self.values[None, name].append(node)

    def _store(self, target: ast.AST, value: ast.AST) -> None:
        """A container stands for what it holds."""
        if isinstance(target, ast.Subscript | ast.Starred):
            self._store(target.value, value)
        elif isinstance(target, ast.Tuple | ast.List):
            for each in target.elts:
                self._store(each, value)
        elif key := self.key(target):
            self.values[key].append(value)

    def _pass(self, callee: ast.expr, given: list[ast.AST]) -> None:
        """In `@route("/")`, it is a function inside `route` that is given the decorated one."""
        if isinstance(callee, ast.Call):
            results = [result for each in self.definitions(callee.func) for result in self.results[each]]
            called = [each for result in results for each in self.definitions(result)]
            called += [it for each in self.definitions(callee.func) for it in methods(each, "__call__")]
        else:
            called = self.definitions(callee)
        for function in (it for each in called for it in (each, *methods(each, "__init__"))):
            if not isinstance(function, Function):
                continue
            args = function.args
            names = [each.arg for each in (*args.posonlyargs, *args.args)]
            names = names[1:] if names[:1] in (["self"], ["cls"]) and self.parent[function] else names
            for position, value in enumerate(given):
                if isinstance(value, ast.keyword):
                    is_named = value.arg in self._locals[function]
                    name = value.arg if is_named else args.kwarg and args.kwarg.arg
                else:
                    name = names[position] if position < len(names) else args.vararg and args.vararg.arg
                if name:
                    self.values[function, name].append(value)


def methods(node: ast.AST, *names: str) -> list[Function]:
    """Those of a class with these names, or all."""
    inside = within_scope(node) if isinstance(node, ast.ClassDef) else ()
    return [each for each in inside if isinstance(each, Function) and (not names or each.name in names)]
