"""Inputs as vectors, the K-Means++ tree over them, and the router that walks it."""

from keras_dcnlg.routing.router import Router
from keras_dcnlg.routing.tree import ROOT, Node, grow_tree
from keras_dcnlg.routing.vectors import InputVectors

__all__ = ["ROOT", "InputVectors", "Node", "Router", "grow_tree"]
