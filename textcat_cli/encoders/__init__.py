"""Pretrained encoders. They need the extra `onnx`, and to export or fine-tune, `encoders`.

Those libraries take seconds to import, so the modules that do are imported only when needed.
"""
