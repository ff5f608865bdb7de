"""The `textcat` command: a module per command, which parses, calls and prints."""
