"""The integer step: the labels that obey linear constraints and keep the most membership."""
