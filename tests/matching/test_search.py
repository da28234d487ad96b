import shutil
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

import procmine
from procmine import InputError, ModelIndex, ProcessModel, example_path


def chain(name, *labels):
    ids = [str(number) for number in range(len(labels))]
    return ProcessModel(name, dict(zip(ids, labels, strict=True)), flows=pairwise(ids))


def test_a_folder_is_read_with_its_subfolders_and_bad_files_are_listed(tmp_path):
    shutil.copytree(example_path("models"), tmp_path / "hiring")
    shutil.copytree(example_path("models"), tmp_path / ".ipynb_checkpoints")
    (tmp_path / "other").mkdir()
    for name in ["pools_lanes.bpmn", "subprocess.bpmn", "silent_transitions.pnml"]:
        shutil.copy(Path(__file__).parents[1] / "models" / "cases" / name, tmp_path / "other")
    (tmp_path / "broken.bpmn").write_text("<definitions>")
    index = ModelIndex(tmp_path, embedding_model=None)
    assert len(index) == 8 and "line 1" in index.skipped["broken.bpmn"]
    ranking = index.search(example_path("models/east.pnml"), top=5)
    assert ranking.loc[0].tolist() == ["hiring/east.pnml", 1, 1, 1]
    assert ranking["model"].str.startswith("hiring/").all()


def test_order_decides_between_models_with_the_same_labels():
    models = [
        chain("reversed", "Ship", "Bill", "Order"),
        chain("same", "Order", "Bill", "Ship"),
        chain("lone", "Order"),
    ]
    ranking = ModelIndex(models, embedding_model=None).search(chain("query", "order", "bill", "ship"))
    assert ranking["model"].tolist() == ["same", "reversed", "lone"] and ranking["flow"].tolist() == [1, 0, 0]


def test_meaning_beats_spelling():
    models = [
        chain("medical", "Examine patient", "Prescribe medicine"),
        chain("sales", "Send invoice", "Deliver goods"),
    ]
    query = chain("query", "Bill the customer", "Ship the products")
    assert ModelIndex(models).search(query, top=1)["model"].tolist() == ["sales"]


def test_a_long_query_finds_itself():
    labels = [f"Step {number}" for number in range(150)]
    index = ModelIndex([chain("half", *labels[:75]), chain("whole", *labels)], embedding_model=None)
    assert index.search(chain("query", *labels)).loc[0].tolist() == ["whole", 1, 1, 1]


def test_a_saved_index_gives_the_same_ranking(tmp_path):
    index, query = ModelIndex(example_path("models"), embedding_model=None), example_path("models/west.epml")
    procmine.save(index, tmp_path / "index.procmine")
    pd.testing.assert_frame_equal(procmine.load(tmp_path / "index.procmine").search(query), index.search(query))
    older = procmine.load(Path(__file__).parents[1] / "samples" / "model_index.procmine").search(query)
    assert older.loc[0].tolist() == ["west.epml", 1, 1, 1] and set(older["model"]) == set(index.names)


def test_refusals(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        ModelIndex(tmp_path / "missing")
    with pytest.raises(InputError, match="no model to index"):
        ModelIndex(tmp_path)
    with pytest.raises(InputError, match="top must be a whole number"):
        ModelIndex([chain("a", "Pay")], embedding_model=None).search(chain("b", "Pay"), top=0)
