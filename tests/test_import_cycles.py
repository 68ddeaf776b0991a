import graphlib

import grimp


def test_no_module_imports_itself_by_way_of_others():
    """Imports within functions count too. import-linter's floors say nothing within a package."""
    graph = grimp.build_graph("boxless", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules) > 100
