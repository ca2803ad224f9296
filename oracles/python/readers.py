"""Finds the classes and functions whose annotations are read while the program runs.

A reader is a library that reads annotations, or code of the project's that does. The search goes forward from those to
all that is made of them, such as an `app` or a base class, and then back from what they are given to its definition.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from oracles.python import frameworks, routes
from oracles.python.flow import Definition, Flow, Key, methods
from oracles.python.frameworks import Reading, reading_of
from oracles.python.source import Function, Source, annotations_of, last_name, parameters, within_scope

_ORDER: tuple[Reading | None, ...] = (None, "fields", "parameters", "route", "types", "members")
_FASTAPI = ("parameters", "route")
_ANNOTATIONS = ("__annotations__", "__annotate__", "get_type_hints", "get_annotations")
_SIGNATURES = ("inspect.signature", "inspect.getfullargspec", "inspect.Signature.from_callable")
_OF_SIGNATURES = ("annotation", "return_annotation", "annotations")
_FIELD_LISTS = ("fields", "fields_dict", "__dataclass_fields__", "__attrs_attrs__")
_CONSTRUCTORS = ("__init__", "__new__", "__call__")
_OF_FASTAPI = (*frameworks.ROUTING, *frameworks.UNREAD_BY_FASTAPI)
_NO_FUNCTION = ("property", "cached_property", "setter", "deleter")


class Readers:
    def __init__(self, sources: Collection[Source]) -> None:
        own = {part for source in sources for part in source.path.removesuffix(".py").split("/")}
        search = _Search(Flow(sources), own)
        self._read: dict[tuple[str, str], Reading | None] = {}
        for node, reading in search.read.items():
            source = search.flow.source[node]
            place = source.path, source.qualified(node)
            self._read[place] = _most([reading, self._read.get(place)])

    def of(self, source: Source, node: ast.AST) -> Reading | None:
        """`source` may be a later version of a file, and `node` one of another parse of its text."""
        if not isinstance(node, Definition):
            return None
        reading = self._read.get((source.path, source.qualified(node)))
        if reading is None and isinstance(node, ast.ClassDef):
            names = (source.full_name(_stripped(each)) for each in (*node.decorator_list, *node.bases))
            return "fields" if any(name in ("typing.Protocol", "typing.TypedDict") for name in names) else None
        return "types" if reading in ("members", *_FASTAPI) else reading

    def unread(self, source: Source, function: Function) -> list[ast.arg | Function]:
        """The parameters whose annotations nothing reads, and the function itself if nothing reads its result's."""
        reading = self._read.get((source.path, source.qualified(function)))
        if reading is None:
            return [*parameters(function), function]
        if reading not in _FASTAPI:
            return []
        is_free = reading == "parameters" or (
            function.returns and routes.makes_no_model(source, function, function.returns)
        )
        return [*routes.injected(source, function), *[function] * bool(is_free)]

    def is_route(self, source: Source, function: Function) -> bool:
        """Whether FastAPI, and nothing else, would make a response model of its result."""
        return self._read.get((source.path, source.qualified(function))) == "route"

    def unannotated(self, source: Source) -> list[Function]:
        """The functions that have to stay without some annotation."""
        found = []
        for node in ast.walk(source.tree):
            if isinstance(node, Function) and self.of(source, node):
                bare = [each for each in parameters(node) if not each.annotation and each.arg not in ("self", "cls")]
                places = {*bare, *[node] * (not node.returns)}
                found += [node] * bool(places.difference(self.unread(source, node)))
        return found

    def reads_types_in(self, source: Source) -> bool:
        """Whether postponing this file's annotations would hand strings to code that now gets types."""
        for node in ast.walk(source.tree):
            if self.of(source, node) == "types":
                own = [node] if isinstance(node, Function) else within_scope(node)
                if any(annotations_of(each) for each in own if each is node or not isinstance(each, Function)):
                    return True
        return False


class _Search:
    def __init__(self, flow: Flow, own: Collection[str]) -> None:
        self.flow = flow
        self._own = own
        self._readers: dict[ast.AST | Key, Reading | None] = {}
        self.read: dict[Definition, Reading] = {}
        self._seen: set[tuple[ast.AST, Reading]] = set()
        self._marks: set[tuple[ast.AST, Reading, bool]] = set()
        self._classes = [node for node in flow.source if isinstance(node, ast.ClassDef)]
        self._heirs: dict[ast.AST, list[ast.ClassDef]] = defaultdict(list)
        for node in self._classes:
            for parent in (each for base in _parents(node) for each in flow.definitions(_stripped(base))):
                self._heirs[parent].append(node)
        inspected = list(self._find_own_readers())
        self._spread()
        for value in inspected:
            self._trace(value, "members")
        for callee, given in flow.applications:
            reading = self._applied(callee, given)
            for each in given if reading else ():
                if reading not in _FASTAPI or getattr(each, "arg", None) not in frameworks.UNREAD_BY_FASTAPI:
                    self._trace(each, reading or "types")
        for function in self._published():
            self._mark(function, "members")
        for node in self._classes:
            if reading := _most(map(self._reading, _parents(node))):
                self._mark(node, reading, constructor=reading == "members")
        if self._reads_field_types():
            for each in [each for each, reading in self.read.items() if reading == "fields"]:
                self._mark(each, "types", constructor=False)

    def _applied(self, callee: ast.expr, given: list[ast.AST]) -> Reading | None:
        """What a call or a decorator reads of what it is given."""
        reading, name = self._reading(callee), last_name(callee)
        keywords = {getattr(each, "arg", None) for each in (*given, *getattr(callee, "keywords", ()))}
        is_decorator = isinstance(given[0] if given else None, Function)
        may_read = is_decorator and self._may_register(callee) and name not in frameworks.ONLY_FLASKS
        # Celery validates the arguments of a task that has `pydantic=True`.
        if may_read or (is_decorator and "pydantic" in keywords):
            return _most([reading, "types"])
        if reading != "route":
            return reading
        if name in frameworks.UNREAD_BY_FASTAPI:
            return None
        return "parameters" if name in routes.INJECTORS or "response_model" in keywords else reading

    def _published(self) -> Iterator[Function]:
        """The methods and properties that a serializer's field may stand for, if the project publishes a schema."""
        flow = self.flow
        texts = {source.text for source in set(flow.source.values())}
        if not any(name in text for name in frameworks.SCHEMA_WRITERS for text in texts):
            return
        for node in (each for each in self._classes if any("Serializer" in last_name(it) for it in each.bases)):
            words = [each.value for each in ast.walk(node) if isinstance(each, ast.Constant)]
            names = {part for word in words if isinstance(word, str) for part in word.split(".")}
            fields = {last_name(each.targets[0]) for each in node.body if isinstance(each, ast.Assign)}
            for name in {*names, *fields, *(f"get_{field}" for field in fields)}:
                held = flow.values.get((None, name), ())
                yield from (it for it in held if isinstance(it, Function) and isinstance(flow.parent[it], ast.ClassDef))

    def _find_own_readers(self) -> Iterator[ast.AST]:
        """Notes the functions that look at annotations, and yields what they look at."""
        flow = self.flow
        signatures: list[ast.Call] = []
        asks = False
        for node, source in flow.source.items():
            if isinstance(node, ast.Call) and source.full_name(node.func) in _SIGNATURES:
                signatures.append(node)
            asks = asks or (isinstance(node, ast.Attribute) and node.attr in _OF_SIGNATURES)
            name = node.value if isinstance(node, ast.Constant) else isinstance(node, ast.Attribute) and node.attr
            if isinstance(node, ast.Call):
                is_named = any(isinstance(it, ast.Constant) and it.value in _ANNOTATIONS for it in node.args)
                if is_named or last_name(node.func) in _ANNOTATIONS:
                    self._note_reader(node)
                    yield from node.args[:1]
            elif name in _ANNOTATIONS:
                self._note_reader(node)
                yield from [node.value] if isinstance(node, ast.Attribute) else []
        for call in signatures if asks else ():
            self._note_reader(call)
            yield from call.args[:1]

    def _note_reader(self, node: ast.AST) -> None:
        inner, scope = node, self.flow.parent[node]
        while scope:
            is_hook = getattr(inner, "name", "") in (*_CONSTRUCTORS, "__init_subclass__")
            if isinstance(scope, Function) or is_hook:
                self._readers[scope] = "members"
            inner, scope = scope, self.flow.parent[scope]

    def _reads_field_types(self) -> bool:
        """As in `field.type(text) for field in fields(cls)`, which a postponed annotation would break."""
        listing, typed = set(), set()
        for node, source in self.flow.source.items():
            if isinstance(node, ast.Call | ast.Attribute) and last_name(node) in _FIELD_LISTS:
                full = source.full_name(_stripped(node))
                if last_name(node).startswith("__") or full.partition(".")[0] in ("dataclasses", "attr", "attrs"):
                    listing.add(source.path)
            elif isinstance(node, ast.Attribute) and node.attr == "type":
                typed.add(source.path)
        return bool(listing & typed)

    def _spread(self) -> None:
        flow, readers = self.flow, self._readers
        held: list[tuple[ast.AST | Key, Iterable[ast.AST]]] = [*flow.values.items(), *flow.results.items()]
        held += [(node, _parents(node)) for node in self._classes]
        changed = True
        while changed:
            changed = False
            for key, values in held:
                found = _most([readers.get(key), *map(self._reading, values)])
                changed = changed or found != readers.get(key)
                readers[key] = found

    def _reading(self, node: ast.AST) -> Reading | None:
        """What this value reads of a class or function that it, or a method of it, is given."""
        flow = self.flow
        if isinstance(node, Function):
            # `@singledispatch` and `@app.group()` leave an object that registers others.
            made = _most(self._reading(each) for each in node.decorator_list)
            return _most([self._readers.get(node), made])
        if isinstance(node, ast.ClassDef):
            # A class that implements a protocol has no fields for that.
            is_protocol = any(last_name(base) == "Protocol" for base in node.bases)
            return None if is_protocol else self._readers.get(node)
        if dependency := self._dependency(node):
            return self._reading(dependency)
        if isinstance(node, ast.Call):
            wrapped = node.args[:1] if last_name(node.func) == "partial" else []
            return _most(map(self._reading, [node.func, *wrapped]))
        if isinstance(node, ast.Subscript | ast.keyword | ast.Await | ast.Starred):
            return self._reading(node.value)
        if isinstance(node, ast.IfExp | ast.BoolOp | ast.Tuple | ast.List):
            return _most(map(self._reading, ast.iter_child_nodes(node)))
        key = flow.key(node)
        if key is None:
            return None
        source, root = flow.source[node], _root(node)
        if isinstance(root, ast.Name) and root.id in source.imported and (name := source.full_name(node)):
            top = name.partition(".")[0]
            if (reading := reading_of(name, self._own)) or (top and top not in self._own):
                return reading
            passed = (flow.source[it].full_name(it) for it in flow.passed_on.get(key[1], ()))
            if reading := _most(reading_of(each, self._own) for each in passed):
                return reading
        found = self._readers.get(key)
        if isinstance(node, ast.Attribute):
            owner = self._reading(node.value)
            # `router.get` is FastAPI's, whatever else in the project is called `get`.
            return owner if owner == "route" and node.attr in _OF_FASTAPI else _most([found, owner])
        if key[0] is None and not flow.values.get(key) and key[1] not in vars(builtins):
            return _most(reading_of(f"{module}.{key[1]}", self._own) for module in source.starred)
        return found

    def _dependency(self, node: ast.AST) -> ast.expr | None:
        """A parameter whose default is `Depends(f)` holds what `f` gives."""
        return routes.dependency_of(self.flow.source[node], node) if isinstance(node, ast.Call) else None

    def _may_register(self, decorator: ast.expr) -> bool:
        """Whether it is a method of an object that comes from outside, as with `def add_routes(app): @app.get()`."""
        root, called = _root(decorator), _stripped(decorator)
        key = self.flow.key(root)
        if not isinstance(called, ast.Attribute) or called.attr in (*_NO_FUNCTION, "getter") or key is None:
            return False
        is_imported = key[0] is None and getattr(root, "id", "") in self.flow.source[root].imported
        return not (is_imported or self.flow.values.get(key) or self.flow.definitions(called))

    def _trace(self, start: ast.AST, reading: Reading) -> None:
        """Marks each class and function that this expression may be, or hold."""
        flow, pending = self.flow, [start]
        while pending:
            node = pending.pop()
            if (node, reading) in self._seen:
                continue
            self._seen.add((node, reading))
            if isinstance(node, Definition):
                self._mark(node, reading)
            elif isinstance(node, ast.Call):
                called = flow.definitions(self._dependency(node) or node.func)
                pending += [result for each in called for result in flow.results[each]]
                for each in (each for each in called if isinstance(each, ast.ClassDef)):
                    self._mark_instance(each, reading)
                if not called:
                    # `partial(f)`, `handlers.values()` and `getattr(self, name)` pass on what they are given.
                    pending += [*node.args, *([node.func.value] if isinstance(node.func, ast.Attribute) else [])]
            elif key := flow.key(node):
                pending += (each for each in flow.values.get(key, ()) if not self._is_namesake(node, each))
                if reading == "members":
                    pending += self._receivers(node, key)
            elif not isinstance(node, ast.Lambda | ast.Compare | ast.JoinedStr):
                pending += ast.iter_child_nodes(node)

    def _is_namesake(self, node: ast.AST, value: ast.AST) -> bool:
        """`self.items` and `order.items` are not the route `items`, which no object holds."""
        if not isinstance(node, ast.Attribute) or not isinstance(value, Function) or self.flow.parent[value]:
            return False
        is_local = isinstance(root := _root(node), ast.Name) and (self.flow.key(root) or (None,))[0] is not None
        return is_local and any(last_name(each) in frameworks.ROUTING for each in value.decorator_list)

    def _receivers(self, node: ast.AST, key: Key) -> list[ast.AST]:
        if isinstance(node, ast.Attribute) and node.attr in ("__class__", "__dict__", "__mro__", "__func__"):
            return [node.value]
        owner = self.flow.parent[key[0]] if key[0] and key[1] in ("self", "cls") else None
        family: list[ast.AST] = [owner] if isinstance(owner, ast.ClassDef) else []
        for each in family:
            family += [heir for heir in self._heirs[each] if heir not in family]
        return family

    def _mark_instance(self, node: ast.ClassDef, reading: Reading) -> None:
        if reading != "fields":
            self._mark(node, reading, constructor=False)
            for method in methods(node, "__call__"):
                self._mark(method, reading if reading in _FASTAPI else "types")

    def _mark(self, node: Definition, reading: Reading, *, constructor: bool = True) -> None:
        flow = self.flow
        if isinstance(node, Function):
            is_value = any(last_name(each) in _NO_FUNCTION for each in node.decorator_list)
            is_value = is_value and reading != "members" and not self._reading(node)
            reading = "types" if reading == "members" else reading
            if reading == "fields" or self.read.get(node) == _most([self.read.get(node), reading]) or is_value:
                return
            self.read[node] = reading
            # The reader gets what the decorators return.
            for decorator in node.decorator_list:
                for wrapper in self._wrappers(decorator):
                    self._mark(wrapper, "types")
            self._mark_types(node)
            return
        mark = (node, reading, constructor)
        if mark in self._marks:
            return
        self._marks.add(mark)
        self.read[node] = _most([reading, self.read.get(node)]) or reading
        if reading == "fields":
            return
        for method in methods(node) if reading == "members" else methods(node, *_CONSTRUCTORS) if constructor else ():
            self._mark(method, reading)
        for base in node.bases:
            for parent in flow.definitions(_stripped(base)):
                self._mark(parent, reading, constructor=constructor)
        for statement in within_scope(node):
            if isinstance(statement, ast.AnnAssign):
                self._mark_types(statement)

    def _wrappers(self, decorator: ast.expr) -> list[Function]:
        found = [each for each in self.flow.definitions(_stripped(decorator)) if isinstance(each, Function)]
        for function in found:
            results = (each for result in self.flow.results[function] for each in self.flow.definitions(result))
            found += [it for it in results if self.flow.parent[it] is function and isinstance(it, Function)]
        return [each for each in found if self.flow.parent[each] in found and not self._returns_function(each)]

    def _returns_function(self, function: Function) -> bool:
        return any(self.flow.definitions(result) for result in self.flow.results[function])

    def _mark_types(self, node: ast.AST) -> None:
        """A reader goes on into the classes that it finds in an annotation."""
        for annotation in annotations_of(node):
            for each in self.flow.types_in(annotation):
                self._trace(each, "types")


def _most(readings: Iterable[Reading | None]) -> Reading | None:
    return max(readings, key=_ORDER.index, default=None)


def _parents(node: ast.ClassDef) -> list[ast.expr]:
    return [*node.bases, *(keyword.value for keyword in node.keywords if keyword.arg == "metaclass")]


def _stripped(node: ast.AST) -> ast.AST:
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node


def _root(node: ast.AST) -> ast.AST:
    while isinstance(node := _stripped(node), ast.Attribute):
        node = node.value
    return node
