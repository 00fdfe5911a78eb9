"""The parts of the native solver."""
