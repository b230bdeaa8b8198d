import os
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
import wrapt
from hypothesis import settings

import keras_dcnlg as dcnlg
from keras_dcnlg.cli import main
from keras_dcnlg.startup import use_fast_settings

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def use_two_devices(tf):
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    tf.get_logger().setLevel("ERROR")


# Only the tests that need TensorFlow import it.
use_fast_settings()
wrapt.register_post_import_hook(use_two_devices, "tensorflow")


def pytest_collection_modifyitems(items):
    """Start the files with the longest tests first, so that neither worker idles at the end."""
    promised, slow = ({item.path for item in items if item.get_closest_marker(mark)} for mark in ("promise", "slow"))
    items.sort(key=lambda item: (item.path not in promised, item.path not in slow))


@pytest.fixture(autouse=True)
def seeded():
    """No test's weights depend on which tests ran before it."""
    if keras := sys.modules.get("keras"):
        keras.utils.set_random_seed(0)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The commands' cache is not the developer's. Pretrained models stay where they were downloaded."""
    with pytest.MonkeyPatch.context() as patch:
        downloads = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(downloads)))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def global_policy():
    """Sets Keras's global dtype policy for one test."""
    import keras

    yield keras.config.set_dtype_policy
    keras.config.set_dtype_policy("float32")


@pytest.fixture(scope="session")
def train():
    return dcnlg.sample("train")[:400]


@pytest.fixture(scope="session")
def dev():
    return dcnlg.sample("dev")


@pytest.fixture(scope="session")
def prep(train):
    return dcnlg.Preprocessor().adapt(train)


@pytest.fixture(scope="session")
def root(prep, train):
    """A small model, trained briefly enough that experts can still improve on it."""
    import keras

    keras.utils.set_random_seed(1)
    model = dcnlg.models.Seq2Seq(prep, units=32, adapter_rank=4)
    model.compile(optimizer=keras.optimizers.Adam(1e-2))
    model.fit(prep.dataset(train, batch_size=32), epochs=8, shuffle=False, verbose=0)
    return model


@pytest.fixture(scope="session")
def one_device():
    import tensorflow as tf

    return tf.distribute.MirroredStrategy(["CPU:0"])


@pytest.fixture(scope="session")
def ensemble(root, train, dev, one_device):
    return dcnlg.HierarchyBuilder((2, 4), strategy=one_device, epochs=2, verbose=False).fit(root, train, dev)


@pytest.fixture(scope="session")
def run(ensemble, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "run"
    ensemble.save(folder)
    return folder


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("DCNLG_CORPORA"):
        pytest.skip("DCNLG_CORPORA is not set")
    return Path(os.environ["DCNLG_CORPORA"])


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `dcnlg` in this process, so that TensorFlow loads at most once."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["dcnlg", *map(str, arguments)])
        monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)
        with pytest.raises(SystemExit) as stopped:
            main()
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def python(tmp_path):
    """Run Python in a process of its own."""

    def call(*arguments, input=None):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, input=input, capture_output=True, encoding="utf-8", cwd=tmp_path, check=False)

    return call
