"""The Python interface. It connects the layers, and the command line only calls it."""
