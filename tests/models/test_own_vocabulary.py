import keras
import pytest
from helpers import texts
from model_helpers import serve, trained
from subword_model import SubwordModel

import keras_dcnlg as dcnlg
from keras_dcnlg.config.model import ModelConfig

EXAMPLES = [
    dcnlg.Example([(f"Kiln_{number}", relation, f"Town{number}")], [f"Kiln {number} {wording} Town{number}."])
    for number in range(40)
    for relation, wording in (("city", "stands beside"), ("market", "supplies"))
]
NEW = [[("東京 Works", "city", "Ōsaka")], [("Forge", "market", "Kel")]]
RIGHT = ["東京 Works stands beside Ōsaka.", "Forge supplies Kel."]


def test_a_model_registers_its_name_and_its_settings():
    config = dcnlg.Config().with_assignments(["model.architecture=subwords", "model.subword_length=2"])
    assert dcnlg.Config.checked(config.model_dump(), "a run").model.subword_length == 2
    assert dcnlg.models.ARCHITECTURES["subwords"] is SubwordModel
    assert config.with_assignments(["model.architecture=maxenc"]).model == ModelConfig(architecture="maxenc")
    with pytest.raises(dcnlg.InputError, match=r"unknown setting 'model\.subword_length'"):
        dcnlg.Config().with_assignments(["model.subword_length=2"])


@pytest.mark.slow
def test_it_trains_saves_and_joins_a_hierarchy_whose_export_gives_the_same_texts(tmp_path, one_device):
    prep = dcnlg.Preprocessor().adapt(EXAMPLES)
    model = SubwordModel(prep, units=24, subword_length=2)
    model.compile(keras.optimizers.Adam(3e-2))
    model.fit(EXAMPLES, batch_size=8, epochs=8, verbose=0)
    with pytest.raises(dcnlg.InputError, match="Pass the examples"):
        model(next(prep.pairs(EXAMPLES).in_order()))

    root = trained(dcnlg.models.Seq2Seq(prep, units=16), EXAMPLES, 6, 2e-2, 8)
    builder = dcnlg.HierarchyBuilder((2,), nodes={"1": model}, strategy=one_device, epochs=1, verbose=False)
    builder.fit(root, EXAMPLES, EXAMPLES[:10]).save(tmp_path / "run")
    ensemble = dcnlg.load(tmp_path / "run")
    assert (ensemble.metrics["1"]["architecture"], ensemble.metrics["1"]["epochs"]) == ("subwords", 1)
    inputs = [example.triples for example in EXAMPLES[:2]]
    results = ensemble.generate(inputs + NEW)
    assert {result.expert for result in results} >= {"1", "2"}
    assert texts(results) == [example.references[0] for example in EXAMPLES[:2]] + RIGHT
    assert [result.missing for result in results] == [()] * 4
    version = ensemble.export(tmp_path / "serving", signatures="serving_default")
    assert [row["text"] for row in serve(version, map(dcnlg.Example, inputs + NEW))] == texts(results)
