"""``python -m fcesqp_model`` is the ``fcesqp`` command."""

from .cli import program

if __name__ == "__main__":
    program()
