"""Pretrained encoders. They need the extra `encoders`.

`network`, `hardware`, `loading`, `tuning` and `heads` import torch, which takes seconds. The other
modules import them only when a text has to be encoded, so a run with cached vectors never does.
"""

from textcat_cli.features.encoders.functions import FunctionEncoder
from textcat_cli.features.encoders.representation import FrozenEncoder
from textcat_cli.features.encoders.texts import Texts

__all__ = ["FrozenEncoder", "FunctionEncoder", "Texts"]
