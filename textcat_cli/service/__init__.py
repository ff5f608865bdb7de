"""A model behind HTTP. Only `server.py` can be imported without the extra `serve`."""
