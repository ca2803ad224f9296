"""Turns an import graph into units and layers. It knows no language."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import networkx as nx

from orchestrator.contracts import Unit

UNIT_FILES = 12
UNIT_LINES = 4000


@dataclass(frozen=True)
class Layering:
    layers: tuple[tuple[Unit, ...], ...]
    cycles: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...]


def arrange(imports: Mapping[str, Collection[str]], lines: Mapping[str, int]) -> Layering:
    """Put each unit one layer above the highest that it imports. Imports of files that are not keys are ignored."""
    files: nx.DiGraph[str] = nx.DiGraph()
    files.add_nodes_from(sorted(imports))
    files.add_edges_from((a, b) for a in sorted(imports) for b in sorted(imports[a]) if b in imports and a != b)

    components = sorted(tuple(sorted(component)) for component in nx.strongly_connected_components(files))
    members: dict[str, tuple[str, ...]] = {}
    place: dict[str, tuple[str, int]] = {}
    notes = []
    for component in components:
        parts = list(_split(files, component, lines))
        for index, part in enumerate(parts):
            members[part[0]] = part
            place[part[0]] = component[0], index
        if len(parts) > 1:
            notes.append(
                f"The cycle of {len(component)} files around {component[0]} is split into {len(parts)} units, "
                f"since a unit holds at most {UNIT_FILES} files or {UNIT_LINES} lines."
            )

    owner = {file: name for name, part in members.items() for file in part}
    units: nx.DiGraph[str] = nx.DiGraph()
    units.add_nodes_from(members)
    for importer, imported in files.edges:
        (cycle, index), (other_cycle, other_index) = place[owner[importer]], place[owner[imported]]
        # Within a split cycle, a part waits only for earlier parts.
        if cycle != other_cycle or other_index < index:
            units.add_edge(owner[imported], owner[importer])

    layers = tuple(
        tuple(
            Unit(name=name, files=members[name], dependencies=tuple(sorted(units.predecessors(name))))
            for name in sorted(generation)
        )
        for generation in nx.topological_generations(units)
    )
    return Layering(layers, tuple(component for component in components if len(component) > 1), tuple(notes))


def _split(files: "nx.DiGraph[str]", cycle: tuple[str, ...], lines: Mapping[str, int]) -> Iterator[tuple[str, ...]]:
    """Cut along a depth-first post-order, in which only the imports that close a cycle point forward."""
    inside = set(cycle)
    # Not `subgraph`: its order follows a set's, which changes from one process to the next.
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(cycle)
    graph.add_edges_from((a, b) for a in cycle for b in files[a] if b in inside)
    part: list[str] = []
    for file in nx.dfs_postorder_nodes(graph, max(cycle, key=lambda file: len(graph[file]))):
        if part and (len(part) == UNIT_FILES or sum(lines[other] for other in [*part, file]) > UNIT_LINES):
            yield tuple(sorted(part))
            part = []
        part.append(file)
    yield tuple(sorted(part))
