"""The exports of labelling, survey and data tools: a module for each tool.

A module's `recognise` looks at a file's first rows. If they are that tool's, it returns an
`Export`, which tells the readers what is special about the file.
"""

from textcat_cli.corpus.exports import (
    annif,
    data_frames,
    doccano,
    label_studio,
    orange,
    prodigy,
    r,
    spacy,
    survey,
)
from textcat_cli.corpus.exports.export import Export
from textcat_cli.corpus.sampling import Sample

_TOOLS = (survey, orange, label_studio, prodigy, spacy, doccano, annif, data_frames, r)


def recognise(sample: Sample) -> Export:
    """The export that a file is, or else one with nothing special about it."""
    return next(filter(None, (tool.recognise(sample) for tool in _TOOLS)), Export())
