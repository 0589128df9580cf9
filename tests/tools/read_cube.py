"""Prints what pycubexr reads in a Cube file, as JSON. Usage: read_cube.py FILE"""

import json
import sys

from pycubexr import CubexParser

with CubexParser(sys.argv[1]) as cube:
    paths = []
    for node in cube.all_cnodes():
        path = {
            "name": node.region.name,
            "line": node.region.begin,
            "inside": node.parent and node.parent.region.name,
        }
        for metric in cube.all_metrics():
            path[metric.name] = cube.get_metric_values(metric).cnode_values(node).tolist()
        paths.append(path)
    time = cube.get_metric_values(cube.get_metric_by_name("time"))
    total = time.cnode_values(cube.get_root_cnodes()[0], convert_to_inclusive=True).tolist()
    locations = [it.name for it in cube.get_locations()]
    print(json.dumps({"locations": locations, "paths": paths, "total_time": total}))
