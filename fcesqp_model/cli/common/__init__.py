"""Arguments, reading and printing that several commands share."""

from .arguments import (
    add_classes_argument,
    add_count_argument,
    add_input_arguments,
    add_layout_arguments,
    add_output_arguments,
)
from .inputs import (
    fixed_cluster_count,
    input_paths,
    label_sources,
    layout_keywords,
    read_input,
    read_labels,
    side_paths,
)
from .outputs import (
    Paths,
    check_outputs,
    describe_scores,
    emit,
    emit_table,
    exit_status,
    json_fields,
    with_ids,
)

__all__ = [
    "Paths",
    "add_classes_argument",
    "add_count_argument",
    "add_input_arguments",
    "add_layout_arguments",
    "add_output_arguments",
    "check_outputs",
    "describe_scores",
    "emit",
    "emit_table",
    "exit_status",
    "fixed_cluster_count",
    "input_paths",
    "json_fields",
    "label_sources",
    "layout_keywords",
    "read_input",
    "read_labels",
    "side_paths",
    "with_ids",
]
