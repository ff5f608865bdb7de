"""Studies made of several ordinary runs: over redrawn splits, and across corpora."""
