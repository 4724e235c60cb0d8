"""Loads gatecrew's hook as Python starts, and then any sitecustomize that this one hides."""

import importlib.machinery
import importlib.util
import os
import sys

import _gatecrew

_others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", _others)
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
_gatecrew.start()
