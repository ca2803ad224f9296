import random

import networkx as nx
import pytest

from orchestrator.planner.layers import UNIT_FILES, UNIT_LINES, arrange
from tests.planner.trees import project


def random_graph(seed):
    rng = random.Random(seed)
    files = [f"f{number}.js" for number in range(rng.randint(1, 70))]
    density = rng.choice([0.01, 0.03, 0.1])
    imports = {file: [other for other in files if rng.random() < density] for file in files}
    return imports, {file: rng.choice([10, 200, 1500, 5000]) for file in files}


@pytest.mark.parametrize("seed", range(40))
def test_layers_respect_every_import_that_closes_no_cycle(seed):
    imports, lines = random_graph(seed)
    layering = arrange(imports, lines)
    placed = [
        (file, depth, unit) for depth, layer in enumerate(layering.layers) for unit in layer for file in unit.files
    ]
    depth_of = {file: depth for file, depth, _ in placed}
    graph = nx.DiGraph(imports)

    assert sorted(file for file, _, _ in placed) == sorted(imports)
    for importer, imported in graph.edges:
        assert depth_of[imported] < depth_of[importer] or nx.has_path(graph, imported, importer)
    for _, depth, unit in placed:
        assert unit.name == unit.files[0]
        assert depth == 1 + max((depth_of[name] for name in unit.dependencies), default=-1)
        assert len(unit.files) == 1 or (len(unit.files) <= UNIT_FILES and sum(map(lines.get, unit.files)) <= UNIT_LINES)
        assert all(nx.has_path(graph, unit.name, file) and nx.has_path(graph, file, unit.name) for file in unit.files)


@pytest.mark.parametrize("seed", range(15))
def test_the_order_of_the_input_does_not_matter(seed):
    imports, lines = random_graph(seed)
    rng = random.Random(seed)
    shuffled = {file: rng.sample(imports[file], len(imports[file])) for file in rng.sample(list(imports), len(imports))}
    assert arrange(shuffled, lines) == arrange(imports, lines)


def test_a_cycle_is_one_unit_ahead_of_what_imports_it():
    plan = project({"a.js": "require('./b')", "b.js": "require('./a')", "index.js": "require('./a')"}).plan
    assert [[unit.files for unit in layer] for layer in plan.layers] == [[("a.js", "b.js")], [("index.js",)]]
    assert plan.cycles == (("a.js", "b.js"),)


def test_a_ring_of_thousands_of_files_is_split_and_the_plan_says_so():
    ring = {f"{number}.js": [f"{(number + 1) % 3000}.js"] for number in range(3000)}
    layering = arrange(ring, dict.fromkeys(ring, 1))
    assert sum(map(len, layering.layers)) == 3000 / UNIT_FILES
    assert "The cycle of 3000 files" in layering.notes[0]
