from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="keras-dcnlg",
    version="0.1.0",
    description="Structured data in, text out: a hierarchy of small Keras generators in one SavedModel",
    long_description=(Path(__file__).parent / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["keras_dcnlg", "keras_dcnlg.*"]),
    package_data={"keras_dcnlg": ["py.typed", "data/*.toml"]},
    install_requires=[
        "tensorflow>=2.22,<2.23",
        "tensorflow-text>=2.22,<2.23",
        "keras>=3.16,<3.17",
        "tensorboard>=2.22",
        "gensim>=4.4",
        "scikit-learn>=1.6",
        "sacrebleu>=2.6,<2.7",
        "anyascii>=0.3.2",
        "defusedxml>=0.7",
        "filelock>=3.16",
        "matplotlib>=3.9",
        "numpy>=2",
        "openpyxl>=3.1",
        "platformdirs>=4",
        "rdflib>=7",
        "pydantic>=2.9",
        "rapidfuzz>=3.9",
        "regex>=2024.9",
        "rich>=13",
        "typer>=0.15",
        "wrapt>=1.16",
    ],
    extras_require={
        "notebooks": ["ipykernel", "nbclient", "nbformat"],
        "dev": ["hypothesis", "mypy", "pandas", "pytest", "pytest-xdist", "ruff"],
        "fuzz": ["atheris"],
    },
    entry_points={"console_scripts": ["dcnlg = keras_dcnlg.cli:main"]},
)
