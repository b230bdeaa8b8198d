"""Typed settings."""

from keras_dcnlg.config.base import Settings
from keras_dcnlg.config.config import Config
from keras_dcnlg.config.model import ModelConfig
from keras_dcnlg.config.sections import Columns, DataConfig, DecodingConfig, HierarchyConfig, TrainingConfig

__all__ = [
    "Columns",
    "Config",
    "DataConfig",
    "DecodingConfig",
    "HierarchyConfig",
    "ModelConfig",
    "Settings",
    "TrainingConfig",
]
