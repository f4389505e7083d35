"""The reference's values for VBench++, and the seeded weights that they need."""

import json

from reelscore.files import write_json


def expected(shared, dimension):
    path = shared / "reference/seeded/expected-plus-plus.json"
    return json.loads(path.read_text())["dimensions"][dimension]


def seeded_dreamsim(shared, seeded):
    reference = expected(shared, "i2v_background")
    adapter = [seeded(name) for name in reference["manifests"]][-1]
    write_json(adapter.with_name("adapter_config.json"), reference["adapter_config"])


def rows_of(run, metric_id):
    """A metric's rows, by video."""
    return {row.video: row for row in run.rows if row.metric_id == metric_id}


def upstream_results(folder):
    return json.loads((folder / "upstream/results_eval_results.json").read_text())
